"""What `calibrate` and `explain` both need around their work: a run folder, cores, and a bench for each stage."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from attrs import frozen
from threadpoolctl import threadpool_limits

from myocast import runs
from myocast.components import Choice
from myocast.execution import Executor, executor_for
from myocast.files import PathLike
from myocast.progress import progress
from myocast.study import StageSpec, Study
from myocast.workflows.bench import StageBench, Store


@frozen
class Workspace:
    study: Study
    writer: runs.RunWriter
    executor: Executor
    update: Callable[..., None]

    def bench(self, stage: StageSpec) -> StageBench:
        return StageBench(
            self.study.model,
            cache(lambda: self.study.emulator().component),
            self.executor,
            Store(self.writer.path(f"{stage.name}/simulations")),
            lambda doing: self.update(description=f"{stage.name}: {doing}"),
            self.study.seed,
            stage.name,
            stage.budget,
        )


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
        runs.writing(folder_or_temporary(out), kind, identity, overwrite) as writer,
        threadpool_limits(1),  # we parallelise at one level, and results must not depend on the cores
        progress("Starting") as update,
    ):
        writer.copy(study.model.choice.copies())
        yield Workspace(study, writer, executor, update)


def folder_or_temporary(out: PathLike | None) -> PathLike:
    return tempfile.mkdtemp(prefix="myocast-") if out is None else out
