"""`calibrate`: run a study's stages in turn."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from myocast import names, runs
from myocast.components import source_name
from myocast.contracts import Box, Calibration, Calibrator, Note, NothingFits, Section, Stage
from myocast.errors import InputError, NoResult, located
from myocast.files import PathLike
from myocast.runs import Run, load
from myocast_plugins.calibration.observations import Limits, total_sd
from myocast_plugins.calibration.report.fit import Finished, answer, write_calibration_report
from myocast_plugins.calibration.stages.bench import StageBench
from myocast_plugins.calibration.stages.workspace import Workspace, workspace
from myocast_plugins.calibration.study import StageSpec, read_study


def calibrate(
    study: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Run:
    """Calibrate a study, given as a path or a mapping, into the folder `out` (by default a temporary one).

    `options` overrides keys of the study, as in {"calibrator.draws": 512}. An unfinished run of the same study in `out`
    is resumed. Raises NoResult if a stage finds nothing; the earlier stages' draws and a report are still saved.
    """
    read = read_study(study, {**(options or {}), **({} if seed is None else {"seed": seed})})
    with located(source_name(study)):
        calibrator = read.calibrator()
        choices: dict[str, Any] = {"emulator": read.emulator(), "calibrator": calibrator}
        if any(stage.screen for stage in read.stages):
            choices["explainer"] = read.explainer()
        for stage in read.stages:
            with located(f"stage {stage.name!r}"):
                calibrator.component.check(stage.vary, stage.budget)

    with workspace(read, "calibration", choices, out, overwrite, jobs, scheduler) as space:
        finished: list[Finished] = []
        failure = None
        for spec in read.stages:
            try:
                with located(f"stage {spec.name!r}"):
                    finished.append(_run_stage(space, calibrator.component, spec, finished))
            except NoResult as error:
                sections = error.sections if isinstance(error, NothingFits) else ()
                failure = NothingFits(
                    " ".join([f"The stage {spec.name!r} has no draws. {error}", *space.resumption]), sections
                )
                space.writer.update(status=runs.NO_RESULT, reason=str(failure))
                break
            space.writer.update(stages=[_stage_summary(stage) for stage in finished])
        if not failure:
            lines = [*answer(finished), *space.resumption, *filter(None, [read.tables.note])]
            space.writer.update(status=runs.DONE, meaning=finished[-1].result.meaning, answer=lines)
        space.update(description="Writing the report")
        write_calibration_report(space, finished, failure)
    if failure:
        raise NoResult(f"{failure}\nSee {space.writer.folder / runs.REPORT}")
    return load(space.writer.folder)


def _run_stage(space: Workspace, calibrator: Calibrator, spec: StageSpec, earlier: list[Finished]) -> Finished:
    specs = space.study.stages[: len(earlier) + 1]
    last = earlier[-1] if earlier else None
    observations = total_sd(pd.concat([stage.observations for stage in specs]))
    bench = space.bench(spec)
    bench.screened = last.screened if last else {}
    box = Box({**(last.stage.box if last else {}), **spec.vary})
    screening = _screen(space, spec, box, bench) if spec.screen else []
    box = Box({name: span for name, span in box.items() if name not in bench.screened})

    stage = Stage(spec.name, box, observations, _limits(specs, list(observations.index)), last.result if last else None)
    result = calibrator.calibrate(stage, bench)
    draws = _checked_draws(result, stage).assign(**bench.screened)
    parameters = [name for stage in specs for name in stage.vary]
    draws = draws[[*parameters, *observations.index, "verified"]]
    for name, table in {"draws": draws, **result.tables}.items():
        space.writer.table(f"{spec.name}/{name}", table)
    return Finished(stage, result, draws, parameters, bench.simulations, bench.screened, screening)


def _screen(space: Workspace, spec: StageSpec, box: Box, bench: StageBench) -> list[Section]:
    """Fix the stage's parameters that explain little of its outputs, at the medians of their priors."""
    explanation = space.study.explainer().component.explain(box, list(spec.observations.index), bench)
    for name, table in explanation.tables.items():
        space.writer.table(f"{spec.name}/{name}", table)
    importance = explanation.importance
    idle = [name for name in spec.vary if importance[name] < spec.screen and name != importance.idxmax()]
    bench.screened = {
        **bench.screened,
        **{name: float(box[name].from_unit(box[name].quantile(np.array(0.5)))) for name in idle},
    }
    return [Section("Screening", list(map(Note, explanation.notes))), *explanation.sections]


def _limits(specs: list[StageSpec], observed: list[str]) -> Limits:
    """An undated limit holds wherever its output is observed, and otherwise at baseline."""
    limits: Limits = {}
    for spec in specs:
        for given, (low, high) in spec.limits.items():
            for name in [name for name in observed if names.split(name)[0] == given] or [given]:
                old_low, old_high = limits.get(name, (low, high))
                limits[name] = max(low, old_low), min(high, old_high)
    return limits


def _checked_draws(result: Calibration, stage: Stage) -> pd.DataFrame:
    missing = [name for name in [*stage.box, *stage.observations.index, "verified"] if name not in result.draws]
    if missing:
        raise InputError(f"the calibrator's draws lack the columns {', '.join(missing)}")
    if result.draws.empty:
        raise NothingFits("The calibrator found none.")
    return result.draws.reset_index(drop=True)


def _stage_summary(finished: Finished) -> dict[str, Any]:
    return {
        "name": finished.stage.name,
        "plausible_fraction": finished.result.plausible_fraction,
        "simulations": finished.simulations,
        "draws": len(finished.draws),
        "verified": int(finished.draws["verified"].sum()),
        "screened": finished.screened,
        **finished.result.figures,
    }
