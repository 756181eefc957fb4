"""`explain` for a trained model: the cohort's reasons, and a page for one patient."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from myocast import runs
from myocast.contracts import Note, Section
from myocast.errors import InputError
from myocast.files import PathLike
from myocast.reporting import cell_text, write_report
from myocast.runs import Run, load
from myocast_plugins.cohorts.explanation.attributions import (
    Reasons,
    cohort_sections,
    contribution_table,
    explained,
    waterfall,
)
from myocast_plugins.cohorts.features import patient_rows
from myocast_plugins.cohorts.new_patients import Patients, predictions

MOST_ROWS = 20_000


def explain_patients(run: Run, patients: Patients, patient: str | None, out: PathLike | None, overwrite: bool) -> Run:
    inputs, study = patients.inputs, patients.trained.study
    rows = inputs.rows if patient is None else inputs.rows.iloc[patient_rows(inputs.ids, len(inputs.rows), patient)]
    if len(rows) > MOST_ROWS:
        raise InputError(f"there are {len(rows):,} rows, and at most {MOST_ROWS:,} can be explained at once")
    own = rows.index if inputs.ids is None else rows.index[inputs.ids[rows.index] == inputs.ids[rows.index[0]]]
    row = int(own[int(np.argmax(inputs.visits.of_row[own]))] if inputs.visits else own[0])  # the latest visit
    alone = len(rows) == 1 or (inputs.ids is not None and len(own) == len(rows))
    who = f"Row {row}" if inputs.ids is None else f"Patient {inputs.ids[row]}"

    study.explainer().require_trust(run.folder, patients.trained.trusted)
    identity = {"seed": study.keys.seed, "run": str(run.folder), "explainer": study.explainer().resolved()}
    with runs.writing(out, "explanation", identity, overwrite) as writer, threadpool_limits(1):
        writer.copy(study.explainer().copies())
        reasons = explained(patients.trained, rows)
        writer.table("shap", contribution_table(reasons))
        predicted = predictions(patients, []).iloc[row]
        answer = _patient_lines(patients, predicted, row) if alone else list(map(_cohort_line, reasons))
        notes = patients.notes
        if predicted["unfamiliar"]:
            notes.append(f"{who} is unlike the training data: {predicted['unfamiliar_reason']}.")
        writer.update(status=runs.DONE, answer=answer + notes)
        page = _patient_sections(patients, reasons, row, who)
        if not alone:
            page = [*cohort_sections(reasons), Section(who, _patient_lines(patients, predicted, row)), *page]
        top = Section("Answer", [*answer, *map(Note, notes)])
        write_report(writer.path(runs.REPORT), who if alone else "Reasons", [top, *page], study.keys.note)
    return load(writer.folder)


def _cohort_line(reasons: Reasons) -> str:
    sizes = reasons.contributions.abs().mean().nlargest(5)
    listed = ", ".join(f"{name} {cell_text(size)}" for name, size in sizes.items())
    return f"The largest mean contributions to the predicted {reasons.unit}: {listed}."


def _patient_lines(patients: Patients, predicted: "pd.Series[Any]", row: int) -> list[str]:
    progression, lines = patients.trained.study.progression, []
    for model in patients.trained.models:
        target, name = model.coding.target, model.coding.target.name
        if not target.classes:
            value, low, high = (cell_text(float(predicted[name + end])) for end in ("", "_lower", "_upper"))
            text = f"{value} (90% interval {low} to {high})"
        else:
            event = target.event(1) if len(target.classes) == 2 else predicted[name]
            text = f"a probability of {predicted[f'{name}_probability']:.0%} for {event}"
        if progression:
            today = cell_text(target.column.show(patients.inputs.rows[name])[row]) or "not measured"
            ages = patients.inputs.rows.get(f"{name} (age)")
            when = f"{ages[row]:.2g} years ago" if ages is not None and ages[row] > 0 else "today"
            text = f"{today} {when}, and in {progression.horizon:g} years {text}"
        lines.append(f"{name}: {text}.")
    return lines


def _patient_sections(patients: Patients, reasons: Sequence[Reasons], row: int, who: str) -> list[Section]:
    sections = []
    for one in reasons:
        today = None
        if patients.inputs.visits and one.unit == one.name and one.name in one.values:
            today = float(one.values[one.name][row]), float(patients.trained.background[one.name].mean())
        known = today if today and np.isfinite(today).all() else None
        sections.append(Section(f"{who}: {one.name}", [waterfall(one, row, known)]))
    return sections
