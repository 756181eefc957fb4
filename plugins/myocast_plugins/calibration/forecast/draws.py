"""The draws that a forecast starts from: a run's own, and those it borrows."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from myocast import names, runs
from myocast.errors import InputError, located
from myocast.execution import seeded
from myocast.runs import Run, load
from myocast.tables import numbers
from myocast_plugins.calibration.study import Study, read_study


def saved_study(run: Run) -> Study:
    """The study that a run was calibrated with. Reading it runs none of its code."""
    if run.summary["kind"] != "calibration":
        raise InputError(f"{run.folder} holds a {run.summary['kind']}, not a calibration")
    with located(run.folder / runs.SUMMARY):
        return read_study(run.summary.get("study") or {}, folder=run.folder, saved_format=run.summary["format"])


def varied(study: Study) -> list[str]:
    return [name for stage in study.stages for name in stage.vary]


def parameter_draws(run: Run, stage: str | None, parameters: list[str]) -> pd.DataFrame:
    draws = run.draws(stage)
    with located(f"the draws in {run.folder}"):
        if missing := [name for name in parameters if name not in draws]:
            raise InputError(f"the column {missing[0]!r} is missing")
        if draws.empty:
            raise InputError("there are none")
        return pd.DataFrame({name: numbers(draws, name) for name in parameters})


def with_borrowed(draws: pd.DataFrame, study: Study, sources: Iterable[str], seed: int) -> pd.DataFrame:
    """Add, for each "RUN:STAGE", the parameters first varied in that stage, as whole rows paired at random."""
    for number, source in enumerate(sources):
        with located(f"borrowing {source}"):
            folder, _, stage = source.rpartition(":")
            if not folder:
                raise InputError("write RUN:STAGE, such as 'kleaveland-run:growth'")
            run = load(folder)
            lender = saved_study(run)
            borrowed = [name for spec in lender.stages if spec.name == stage for name in spec.vary]
            rows = parameter_draws(run, stage, borrowed)
            _check_loan(study, list(draws.columns), lender, borrowed)
        order = seeded(seed, "borrow", number).permutation(len(rows))
        draws = draws.join(rows.iloc[np.resize(order, len(draws))].reset_index(drop=True))
    return draws


def _check_loan(study: Study, own: list[str], lender: Study, borrowed: list[str]) -> None:
    ours, theirs = study.model, lender.model
    if type(ours.simulator) is not type(theirs.simulator):
        raise InputError(f"that run's simulator is {theirs.choice.use!r}, and this run's is {ours.choice.use!r}")
    for name in borrowed:
        ours.parameter(name)
        if name in own or name in ours.fixed:
            raise InputError(f"{name} clashes: this run already {'varies' if name in own else 'sets'} it")
    our_terms = ours.simulator.borrowing_terms(borrowed, ours.fixed)
    their_terms = theirs.simulator.borrowing_terms(borrowed, theirs.fixed)
    for key in {**our_terms, **their_terms}:
        if key in names.bases_of([*own, *varied(lender)]):
            raise InputError(f"{key} is calibrated in another stage, and {', '.join(borrowed)} depend on its value")
        if our_terms.get(key) != their_terms.get(key):
            raise InputError(
                f"{key} is {their_terms.get(key)} in that run and {our_terms.get(key)} in this one,"
                f" so {', '.join(borrowed)} would not mean the same"
            )
