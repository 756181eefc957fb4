"""`forecast`: simulate a run's draws forward, under each scenario."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from myocast import execution, names, runs
from myocast.contracts import OK
from myocast.errors import NoResult
from myocast.execution import Executor, executor_for, progress
from myocast.files import PathLike
from myocast.reporting import write_report
from myocast.runs import Run, load
from myocast_plugins.calibration.forecast.checks import check_simulator
from myocast_plugins.calibration.forecast.report import present
from myocast_plugins.calibration.forecast.request import Request, read_request
from myocast_plugins.calibration.forecast.scenarios import UNCHANGED, Scenarios, first_day
from myocast_plugins.calibration.simulation import check_days


def forecast(
    run: PathLike | Run,
    days: Iterable[float] | str = (),
    *,
    out: PathLike | None = None,
    borrow: str | Iterable[str] = (),
    scenario: Scenarios = (),
    against: PathLike | pd.DataFrame | None = None,
    chance: str | Iterable[str] = (),
    seed: int | None = None,
    trust: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Run:
    """Forecast from a calibration's last stage, into the folder `out` (by default a temporary one).

    `borrow` is "RUN:STAGE". A scenario is a text like "repair:rmvb@30=inf", or all are a mapping of names to settings.
    The result's tables are "forecast", "outcomes", "chances" and, where they apply, "against" and "differences".
    """
    request = read_request(load(run), days, borrow, scenario, against, chance, seed, trust)
    identity = {"seed": request.seed, "study": request.source.summary["study"], "forecast": request.settings()}
    with (
        executor_for(jobs, scheduler) as executor,
        runs.writing(out, "forecast", identity, overwrite) as writer,
    ):
        check_simulator(request, executor)
        results = _simulate(request, executor)
        rows = _forecast_rows(request, results)
        writer.table("forecast", rows)
        presentation = present(request, results, writer, executor)
        failed = {name: int((result["status"] != OK).sum()) for name, result in results.items()}
        status = runs.DONE if (rows["status"] == OK).any() else runs.NO_RESULT
        writer.update(status=status, draws=len(request.draws), failed=failed, answer=presentation.answer)
        write_report(writer.path(runs.REPORT), "Forecast", presentation.sections)
    if status == runs.NO_RESULT:
        raise NoResult(f"Every draw failed: {execution.failure_counts(rows['status'])}.")
    return load(writer.folder)


def _simulate(request: Request, executor: Executor) -> dict[str, pd.DataFrame]:
    """Each scenario's outputs and `status`, in the same columns."""
    results: dict[str, pd.DataFrame] = {}
    with progress("Forecasting", len(request.draws) * len(request.scenarios)) as update:
        for name in request.scenarios:
            simulator, table = request.setup(name)
            result = execution.run(
                simulator, table, request.wanted, executor, done=lambda rows, _: update(advance=len(rows))
            )
            results[name] = result.drop(columns=table.columns, errors="ignore")
    outputs = list(dict.fromkeys(column for result in results.values() for column in result.columns.drop("status")))
    check_days(request.days, outputs)

    results = {name: result.reindex(columns=[*outputs, "status"]) for name, result in results.items()}
    for name, result in results.items():
        if (start := first_day(request.scenarios[name])) is not None:
            # The past is one and the same. Solved twice, it could differ within the solver's tolerance.
            past = [output for output in outputs if (when := names.split(output)[1]) is None or when < start]
            own, shared = result[past].to_numpy(), results[UNCHANGED][past].to_numpy()
            joined = pd.DataFrame(np.where(np.isnan(shared), own, shared), columns=past)
            results[name] = pd.concat([joined, result.drop(columns=past)], axis=1)[result.columns]
    return results


def _forecast_rows(request: Request, results: dict[str, pd.DataFrame]) -> pd.DataFrame:
    draws = request.draws
    parameters = pd.concat([draws.assign(**request.scenarios[name]) for name in results], ignore_index=True)
    keys = pd.DataFrame([(draw, name) for name in results for draw in draws.index], columns=["draw", "scenario"])
    return pd.concat([keys, parameters, pd.concat(results.values(), ignore_index=True)], axis=1)
