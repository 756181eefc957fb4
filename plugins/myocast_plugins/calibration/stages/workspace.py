"""What `calibrate` and `explain` both need around their work: a run folder, cores, and a bench for each stage."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from attrs import Factory, frozen
from threadpoolctl import threadpool_limits

from myocast import runs
from myocast.components import Choice
from myocast.contracts import Box
from myocast.execution import Executor, executor_for, progress, refuse_unread_days
from myocast.files import PathLike
from myocast_plugins.calibration.stages.bench import StageBench
from myocast_plugins.calibration.stages.store import Store
from myocast_plugins.calibration.study import StageSpec, Study


@frozen
class Workspace:
    study: Study
    writer: runs.RunWriter
    executor: Executor
    update: Callable[..., None]
    stores: list[Store] = Factory(list)

    def bench(self, stage: StageSpec) -> StageBench:
        store = Store(self.writer.path(f"{stage.name}/simulations"), self.study.model, self.executor)
        self.stores.append(store)
        return StageBench(
            self.study.model,
            cache(lambda: self.study.emulator().component),
            self.executor,
            store,
            lambda doing: self.update(description=f"{stage.name}: {doing}"),
            self.study.seed,
            stage.name,
            stage.budget,
        )

    @property
    def resumption(self) -> list[str]:
        """What became of an unfinished run's simulations, in words."""
        lines = []
        if reused := sum(store.reused for store in self.stores):
            lines.append(f"Resumed with {reused:,} stored simulations, after a sample of them came out the same again.")
        if outdated := sum(store.outdated for store in self.stores):
            lines.append(f"The simulator has changed, so {outdated:,} stored simulations were not used.")
        return lines


@contextmanager
def workspace(
    study: Study,
    kind: str,
    choices: dict[str, Choice[Any]],
    out: PathLike | None,
    overwrite: bool,
    jobs: int | None,
    scheduler: str | None,
) -> Iterator[Workspace]:
    identity = {"seed": study.seed, "study": study.resolved(**choices)}
    with (
        executor_for(jobs, scheduler) as executor,
        runs.writing(out, kind, identity, overwrite) as writer,
        threadpool_limits(1, "blas"),  # we parallelise at one level, and results must not depend on the cores
        progress("Starting") as update,
    ):
        for choice in study.model.choice, *choices.values():
            writer.copy(choice.copies())
        _refuse_unread_days(study, executor)
        yield Workspace(study, writer, executor, update)


def _refuse_unread_days(study: Study, executor: Executor) -> None:
    box = Box({name: span for stage in study.stages for name, span in stage.vary.items()})
    inputs = study.model.complete(box.table(np.outer([0.5, 0.25, 0.75], np.ones(len(box)))))
    outputs = [name for stage in study.stages for name in stage.observations.index]
    refuse_unread_days(study.model.simulator, inputs, list(inputs.columns), outputs, executor)
