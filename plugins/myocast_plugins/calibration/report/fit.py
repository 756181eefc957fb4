"""The report of a calibration."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from myocast import names, reporting, runs
from myocast.contracts import Box, Calibration, Note, NothingFits, Picture, Section, Stage
from myocast.reporting import cell_text, sections_or_fault, settings_section, write_report
from myocast_plugins.calibration.report.curves import curves, output_labels
from myocast_plugins.calibration.report.pair_plot import pair_plot
from myocast_plugins.calibration.stages.workspace import Workspace


@frozen
class Finished:
    stage: Stage
    result: Calibration
    draws: pd.DataFrame
    parameters: list[str]
    simulations: int
    screened: Mapping[str, float]
    screening: Sequence[Section]


def answer(finished: Sequence[Finished]) -> list[str]:
    return [line for stage in finished for line in [_headline(stage), *_notes(stage)]]


def _headline(finished: Finished) -> str:
    fraction = finished.result.plausible_fraction
    share = "" if fraction is None else f" The plausible share of the ranges is {fraction:.2g}."
    return (
        f"Stage {finished.stage.name}: {len(finished.draws)} draws for {len(finished.stage.observations)} observations,"
        f" from {finished.simulations:,} simulations.{share}"
    )


def _notes(finished: Finished) -> list[str]:
    notes = list(finished.result.notes)
    if unverified := int((~finished.draws["verified"].astype(bool)).sum()):
        notes.append(f"{unverified} draws were not run on the simulator. Their `verified` is false.")
    if finished.screened:
        fixed = ", ".join(f"{name} = {cell_text(value)}" for name, value in finished.screened.items())
        notes.append(f"The screen fixed {fixed}.")
    return notes


def write_calibration_report(space: Workspace, finished: Sequence[Finished], failure: NothingFits | None) -> None:
    top: list[str | Note | Picture] = [Note(str(failure))] if failure else [*space.resumption]
    for stage in finished:
        top += [_headline(stage), *map(Note, _notes(stage))]
    sections = [Section("Answer", top), *(failure.sections if failure else ())]
    if finished:
        top.append(finished[-1].result.meaning)
        sections += sections_or_fault("Fit to the observations", lambda: _result_sections(space, finished[-1]))
    for stage in finished:
        own = [*stage.screening, *stage.result.sections]
        sections += [evolve(section, title=f"{section.title} ({stage.stage.name})") for section in own]
    study = space.writer.summary["study"]
    settings = {key: value for key, value in study.items() if key != "stage"}
    sections.append(settings_section(settings | {"versions": space.writer.summary["versions"]}))
    write_report(space.writer.path(runs.REPORT), "Calibration", sections, space.study.tables.note)


def _result_sections(space: Workspace, last: Finished) -> list[Section]:
    simulator, observations = space.study.model.simulator, last.stage.observations
    inputs = space.study.model.complete(last.draws[last.parameters])
    days = names.days_of(observations.index)
    over_time = names.bases_of(name for name in observations.index if (names.split(name)[1] or 0) > 0)
    fit: list[Picture | pd.DataFrame] = []
    if over_time:
        draws = {"draws": curves(simulator, inputs, last.draws[observations.index], over_time, space.executor)}
        caption = "The draws' median and 90% band, over the observations. The baseline is drawn just before day 0."
        fit.append(reporting.fans(draws, observations, output_labels(simulator, over_time), caption))
    quantiles = last.draws[observations.index].quantile([0.5, 0.05, 0.95]).T.set_axis(["median", "5%", "95%"], axis=1)
    fit.append(reporting.against_observations(last.draws, observations))
    fit.append(observations.rename(columns={"mean": "observed", "sd": "SD"}).join(quantiles).reset_index())
    return [
        Section("Fit to the observations", fit),
        *sections_or_fault("The simulator", lambda: simulator.sections(inputs, days)),
        Section("What the data pin down", [_pinned(last.stage.box, last.draws), pair_plot(last.stage.box, last.draws)]),
    ]


def _pinned(box: Box, draws: pd.DataFrame) -> pd.DataFrame:
    rows = []
    grid = np.linspace(0, 1, 2001)
    for (name, span), shares in zip(box.items(), box.points(draws).T, strict=True):
        log_prior = span.log_prior(grid)
        prior = np.quantile(grid, [0.05, 0.95], weights=np.exp(log_prior - log_prior.max()), method="inverted_cdf")
        width = float(np.ptp(np.quantile(shares, [0.05, 0.95])) / max(np.ptp(prior), grid[1]))
        verdict = "pinned down" if width < 0.5 else "narrowed" if width < 0.88 else "hardly informed"
        for bound, near in ("lower", shares < 0.05), ("upper", shares > 0.95):
            if near.mean() > 0.12:
                verdict += f"; presses on its {bound} bound"
        limits = " to ".join(map(cell_text, span.range)) + " (log)" * span.is_log
        rows.append([name, limits, *draws[name].quantile([0.5, 0.05, 0.95]), f"{width:.0%}", verdict])
    return pd.DataFrame(rows, columns=["parameter", "range", "median", "5%", "95%", "of the prior's width", "verdict"])
