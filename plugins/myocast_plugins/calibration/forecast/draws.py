"""The draws that a forecast starts from: a run's own, those it borrows, and those that the simulator ships."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from myocast import names, runs
from myocast.errors import InputError, located, unknown
from myocast.execution import BoundSimulator, seeded, written_settings
from myocast.runs import Run, load
from myocast.tables import numbers
from myocast_plugins.calibration.groups import UNGROUPED
from myocast_plugins.calibration.study import Study, read_study


def saved_study(run: Run) -> Study:
    """The study that a run was calibrated with. Reading it runs none of its code."""
    if run.summary["kind"] != "calibration":
        raise InputError(f"{run.folder} holds a {run.summary['kind']}, not a calibration")
    with located(run.folder / runs.SUMMARY):
        return read_study(run.summary.get("study") or {}, folder=run.folder, saved_format=run.summary["format"])


def finished_study(source: Run) -> Study:
    study = saved_study(source)
    if source.summary["status"] != runs.DONE:
        why = source.summary.get("reason", "Run `myocast calibrate` again to resume it.")
        raise InputError(f"{source.folder} is not a finished calibration. {why}")
    return study


def parameter_draws(run: Run, stage: str | None, parameters: list[str]) -> pd.DataFrame:
    draws = run.draws(stage)
    with located(f"the draws in {run.folder}"):
        if missing := [name for name in parameters if name not in draws]:
            raise InputError(f"the column {missing[0]!r} is missing")
        if draws.empty:
            raise InputError("there are none")
        return pd.DataFrame({name: numbers(draws, name) for name in parameters})


def with_borrowed(draws: pd.DataFrame, bound: BoundSimulator, sources: Iterable[str], seed: int) -> pd.DataFrame:
    """Add, for each "RUN:STAGE", the shared parameters first varied in that stage, as whole rows paired at random."""
    for number, source in enumerate(sources):
        with located(f"borrowing {source}"):
            folder, _, stage = source.rpartition(":")
            if not folder:
                raise InputError("write RUN:STAGE, such as 'kleaveland-run:growth'")
            run = load(folder)
            lender = saved_study(run)
            if stage not in run.stages:
                raise unknown("stage", stage, run.stages)
            varied = lender.stages[run.stages.index(stage)].vary
            borrowed = [label for label in varied if UNGROUPED in lender.groups or ":" not in label]
            if not borrowed:
                raise InputError("that stage varies no shared parameter")
            for name in borrowed:
                if name in draws.columns or name in bound.settings:
                    raise InputError(f"{name} clashes: this run already {'varies' if name in draws else 'sets'} it")
            rows = parameter_draws(run, stage, borrowed)
            for group in lender.groups.values():
                if group.names(lender.observations().index):
                    with group.in_errors():
                        calibrated = [*draws.columns, *group.names(lender.box()).values()]
                        _check_same_meaning(bound, group.bound, borrowed, calibrated)
        draws = draws.join(_paired(rows, len(draws), seeded(seed, "borrow", number)))
    return draws


def uncertain_constants(draws: pd.DataFrame, bound: BoundSimulator, seed: int) -> pd.DataFrame:
    """For each draw, a row of the simulator's uncertain parameters, without those that are already given."""
    shipped = bound.simulator.uncertain_parameters()
    if shipped is None or shipped.empty:
        return pd.DataFrame(index=draws.index)
    with located("the simulator's uncertain parameters"):
        shipped = shipped.set_axis(names.distinct(bound.parameter(name)[0] for name in shipped.columns), axis=1)
    free = shipped.drop(columns=[*draws.columns, *bound.settings], errors="ignore")
    return _paired(free, len(draws), seeded(seed, "uncertain"))


def _paired(rows: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """`count` whole rows in random order. None is used twice before all are used once."""
    return rows.iloc[np.resize(rng.permutation(len(rows)), count)].reset_index(drop=True)


def _check_same_meaning(
    ours: BoundSimulator, theirs: BoundSimulator, borrowed: list[str], calibrated: list[str]
) -> None:
    """Refuse parameters that would not mean in our simulator what they meant in the lender's."""
    if type(ours.simulator) is not type(theirs.simulator):
        raise InputError(f"that run's simulator is {theirs.choice.use!r}, and this run's is {ours.choice.use!r}")
    for name in borrowed:
        ours.parameter(name)
    our_terms, their_terms = _borrowing_terms(ours, borrowed), _borrowing_terms(theirs, borrowed)
    for key in {**our_terms, **their_terms}:
        if key in names.bases_of(calibrated):
            raise InputError(
                f"{key} is calibrated in another stage or group, and {', '.join(borrowed)} depend on its value"
            )
        if our_terms.get(key) != their_terms.get(key):
            raise InputError(
                f"{key} is {their_terms.get(key)} in that run and {our_terms.get(key)} in this one,"
                f" so {', '.join(borrowed)} would not mean the same"
            )


def _borrowing_terms(bound: BoundSimulator, borrowed: list[str]) -> dict[str, Any]:
    """The simulator knows only the fixed settings, so a relative one of the same parameters is added by its text."""
    terms = dict(bound.simulator.borrowing_terms(borrowed, bound.fixed))
    relative = {name: text for name, text in written_settings(bound.settings).items() if name not in bound.fixed}
    return terms | {name: text for name, text in relative.items() if names.split(name)[0] in [*terms, *borrowed]}
