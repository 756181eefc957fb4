"""`forecast`: simulate a run's draws forward, under each scenario."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from myocast import figures, model, names, runs
from myocast.contracts import OK, Note, Simulator
from myocast.errors import InputError, NoResult, located
from myocast.execution import Executor, executor_for
from myocast.files import PathLike
from myocast.observations import read_observations, total_sd
from myocast.progress import progress
from myocast.report import settings_section
from myocast.study import Study, check_observations
from myocast.workflows.curves import curves, output_labels
from myocast.workflows.forecast import report, tallies
from myocast.workflows.forecast.chances import Chance
from myocast.workflows.forecast.draws import parameter_draws, saved_study, varied, with_borrowed
from myocast.workflows.forecast.scenarios import UNCHANGED, Scenarios, first_day, read_scenarios
from myocast.workflows.results import Run, load
from myocast.workflows.simulation import read_days
from myocast.workflows.workspace import folder_or_temporary

MOST_SHOWN = 6  # outputs in the figure and the tables
Setups = Mapping[str, tuple[Simulator, pd.DataFrame]]


def forecast(
    run: PathLike | Run,
    days: Iterable[float] = (),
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
    source = load(run)
    study = _runnable_study(source, trust)
    seed = study.seed if seed is None else seed
    loans = _listed(borrow)
    draws = with_borrowed(parameter_draws(source, None, varied(study)), study, loans, seed)
    inputs = study.model.complete(draws)
    scenarios = read_scenarios(scenario, study.model)
    setups = {name: study.model.simulator.intervene(inputs, settings) for name, settings in scenarios.items()}
    observed = _read_against(against, study)
    conditions = [_read_chance(text, study, list(inputs.columns)) for text in _listed(chance)]
    asked = [*observed.index, *(name for c in conditions for name in c.names if name not in inputs.columns)]
    day_list = sorted({*read_days(days), *names.days_of(asked)})
    outputs = list(dict.fromkeys([*study.model.simulator.default_outputs(day_list), *asked]))
    request = {"run": str(source.folder), "days": day_list, "borrow": loans, "scenarios": scenarios}
    identity = {"seed": seed, "study": source.summary["study"], "forecast": request}

    with (
        executor_for(jobs, scheduler) as executor,
        runs.writing(folder_or_temporary(out), "forecast", identity, overwrite) as writer,
    ):
        results = _simulate(setups, scenarios, outputs, executor)
        given = [name for name in results[UNCHANGED].columns.drop("status") if name not in inputs.columns]
        if missing := [day for day in day_list if day not in names.days_of(given)] * bool(given):
            raise InputError(f"the simulator gives no output for day {missing[0]:g}. It gives {', '.join(given)}")
        rows = _forecast_rows(draws, setups, scenarios, results, given)
        writer.table("forecast", rows)

        fitted = total_sd(pd.concat([stage.observations for stage in study.stages]))
        bases = _shown_outputs([*asked, *sorted(fitted.index, key=lambda name: -(names.split(name)[1] or 0))], given)
        shown = [n for n in given if (base := names.split(n))[0] in bases and base[1] in (day_list or [base[1]])]
        whole = {name: inputs.assign(**scenarios[name]).join(results[name][[*given, "status"]]) for name in results}
        tables = {"outcomes": tallies.outcomes(whole, shown), "chances": tallies.chances(whole, conditions)}
        tables |= {"against": tallies.against(whole, observed)} if len(observed) else {}
        tables |= {"differences": tallies.differences(whole, shown)} if len(scenarios) > 1 else {}
        for name, table in tables.items():
            writer.table(name, table)

        last_day = [name for name in shown if names.split(name)[1] == max(day_list, default=None)]
        findings = report.findings(tables, last_day[:3] or shown[:3], len(scenarios) > 1)
        notes = [*report.failures(results), *_caveats(source, setups, day_list, list(draws.columns))]
        meaning = source.summary.get("meaning", "")
        fans, own_sections = [], []
        if day_list and bases and (rows["status"] == OK).any():
            groups = {name: curves(*setups[name], results[name][given], bases, executor) for name in results}
            caption = "Each scenario's median and 90% band. The baseline is drawn just before day 0."
            labels = output_labels(study.model.simulator, bases)
            fans = [figures.fans(groups, observed.combine_first(fitted), labels, caption)]
            own_sections = study.model.simulator.sections(inputs, day_list)
        more = [*own_sections, settings_section({"seed": seed, **request, "simulator": identity["study"]["simulator"]})]
        answer = [*findings, *map(Note, notes), meaning]
        report.write_forecast_report(writer.path(runs.REPORT), answer, fans, tables, more)

        failed = {name: int((result["status"] != OK).sum()) for name, result in results.items()}
        status = runs.DONE if (rows["status"] == OK).any() else runs.NO_RESULT
        writer.update(status=status, draws=len(draws), failed=failed, answer=[*findings, *notes, meaning])
    if status == runs.NO_RESULT:
        raise NoResult(f"Every draw failed: {model.failure_counts(rows['status'])}.\nSee {writer.folder / runs.REPORT}")
    return load(writer.folder)


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _runnable_study(source: Run, trust: bool) -> Study:
    study = saved_study(source)
    if source.summary["status"] != runs.DONE:
        why = source.summary.get("reason", "Run `myocast calibrate` again to resume it.")
        raise InputError(f"{source.folder} is not a finished calibration. {why}")
    if (code := study.model.choice.runs_code()) and not trust:
        raise InputError(f"{source.folder} would run its own code ({', '.join(code)}). If you trust it, pass --trust")
    return study


def _read_against(against: PathLike | pd.DataFrame | None, study: Study) -> pd.DataFrame:
    if against is None:
        return pd.DataFrame(columns=["mean", "sd"], dtype=float)
    observations = read_observations(against)[0]
    with located("against" if isinstance(against, pd.DataFrame) else against):
        return total_sd(check_observations(observations, study.model))


def _read_chance(text: str, study: Study, parameters: list[str]) -> Chance:
    def spell(name: str) -> str:
        return names.canonical(name) if names.canonical(name) in parameters else study.model.output(name)[0]

    with located(f"chance {text[:80]!r}"):
        return Chance(text, spell)


def _simulate(
    setups: Setups, scenarios: Mapping[str, Mapping[str, float]], outputs: Sequence[str], executor: Executor
) -> dict[str, pd.DataFrame]:
    results: dict[str, pd.DataFrame] = {}
    with progress("Forecasting", sum(len(table) for _, table in setups.values())) as update:
        for name, (simulator, table) in setups.items():
            result = model.run(simulator, table, outputs, executor, done=lambda rows, _: update(advance=len(rows)))
            results[name] = result
            if (start := first_day(scenarios[name])) is not None:
                # The past is one and the same. Solved twice, it could differ within the solver's tolerance.
                shared = result.columns.drop("status").intersection(results[UNCHANGED].columns)
                past = [output for output in shared if (day := names.split(output)[1]) is None or day < start]
                both = (result["status"] == OK) & (results[UNCHANGED]["status"] == OK)
                result.loc[both, past] = results[UNCHANGED].loc[both, past]
    columns = list(dict.fromkeys(column for result in results.values() for column in result.columns))
    return {name: result.reindex(columns=columns) for name, result in results.items()}


def _forecast_rows(
    draws: pd.DataFrame,
    setups: Setups,
    scenarios: Mapping[str, Mapping[str, float]],
    results: Mapping[str, pd.DataFrame],
    outputs: list[str],
) -> pd.DataFrame:
    parts = [
        draws.assign(draw=draws.index, scenario=name, **scenarios[name]).join(results[name][[*outputs, "status"]])
        for name in setups
    ]
    rows = pd.concat(parts, ignore_index=True)
    parameters = rows.columns.drop(["draw", "scenario", *outputs, "status"])
    return rows[["draw", "scenario", *parameters, *outputs, "status"]]


def _shown_outputs(preferred: Sequence[str], given: Sequence[str]) -> list[str]:
    available = names.bases_of(given)
    return ([base for base in names.bases_of(preferred) if base in available] or available)[:MOST_SHOWN]


def _caveats(source: Run, setups: Setups, days: Sequence[float], calibrated: list[str]) -> list[str]:
    last = source.summary["stages"][-1]
    unverified = last["draws"] - last["verified"]
    return [f"{unverified} of the draws were matched on an emulator only."] * bool(unverified) + [
        f"Under {name}, {caveat}"
        for name, (simulator, table) in setups.items()
        for caveat in simulator.caveats(table, days, calibrated)
    ]
