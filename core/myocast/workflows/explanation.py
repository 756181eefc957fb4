"""`explain`: which of the first stage's parameters matter."""

from collections.abc import Mapping
from typing import Any

from myocast import runs
from myocast.contracts import Note, Section
from myocast.errors import NoResult
from myocast.files import PathLike
from myocast.report import settings_section, write_report
from myocast.study import read_study
from myocast.workflows.results import Run, load
from myocast.workflows.workspace import workspace


def explain(
    study: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Run:
    """Run the study's explainer on its first stage's ranges and outputs. Arguments are as for `calibrate`."""
    read = read_study(study, options)
    explainer = read.explainer()
    stage = read.stages[0]
    choices: dict[str, Any] = {"emulator": read.emulator(), "explainer": explainer}
    with workspace(read, "explanation", choices, out, overwrite, jobs, scheduler) as space:
        bench, writer = space.bench(stage), space.writer
        try:
            explanation = explainer.component.explain(stage.vary, list(stage.observations.index), bench)
        except NoResult as error:
            writer.update(status=runs.NO_RESULT, reason=str(error))
            raise
        for name, table in explanation.tables.items():
            writer.table(name, table)
        ranking = explanation.importance.sort_values(ascending=False)
        shares = ", ".join(f"{name} {share:.2f}" for name, share in ranking.items())
        answer = f"The largest share of any output that each parameter explains: {shares}."
        settings = {key: value for key, value in writer.summary["study"].items() if key != "stage"}
        sections = [Section("Answer", [answer, *map(Note, explanation.notes)]), *explanation.sections]
        write_report(writer.path(runs.REPORT), "What matters", [*sections, settings_section(settings)])
        writer.update(
            status=runs.DONE,
            importance=ranking.to_dict(),
            simulations=bench.simulations,
            answer=[answer, *explanation.notes],
        )
    return load(writer.folder)
