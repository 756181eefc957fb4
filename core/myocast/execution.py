"""Where work runs: on this machine's threads, or on a Dask cluster."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from myocast.errors import InputError
from myocast.progress import progress

T = TypeVar("T")
R = TypeVar("R")


class Executor:
    """This machine's threads."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and not 1 <= jobs <= 4096:
            raise InputError(f"jobs is {jobs}, but must be from 1 to 4096. Leave it out to use every core")
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.jobs = jobs or cores or 1
        self._threads = ThreadPoolExecutor(self.jobs)

    @property
    def workers(self) -> int:
        return self.jobs

    def map_here(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """In order, on this machine: for work that is cheaper than sending it away."""
        return map(function, items) if self.jobs == 1 else self._threads.map(function, items)

    def each(self, function: Callable[[T], R], items: list[T], threadsafe: bool = True) -> Iterator[tuple[int, R]]:
        """Each item's position and result, as soon as it is done."""
        if not threadsafe or min(self.jobs, len(items)) == 1:
            yield from enumerate(map(function, items))
            return
        waiting = enumerate(items)
        running: dict[Future[R], int] = {}
        while True:
            # Few are queued, so that an interruption waits for little.
            for position, item in itertools.islice(waiting, 2 * self.jobs - len(running)):
                running[self._threads.submit(function, item)] = position
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()

    def in_order(self, doing: str, function: Callable[[T], R], items: list[T], threadsafe: bool = True) -> Iterator[R]:
        """Like `map`, with a progress bar."""
        results = {}
        with progress(doing, len(items)) as update:
            for position, result in self.each(function, items, threadsafe):
                results[position] = result
                update(advance=1)
        return map(results.pop, range(len(items)))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class Cluster(Executor):
    """A Dask scheduler's workers. Dask runs a lost worker's tasks again elsewhere."""

    def __init__(self, scheduler: str, jobs: int | None = None) -> None:
        super().__init__(jobs)
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a scheduler needs Dask: install myocast with its extra, as in '.[dask]'") from None
        try:
            self._client: Any = Client(scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach the scheduler {scheduler}: {error}") from None

    @property
    def workers(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def each(self, function: Callable[[T], R], items: list[T], threadsafe: bool = True) -> Iterator[tuple[int, R]]:
        from distributed import as_completed

        futures = [self._client.submit(function, item, pure=False) for item in items]
        positions = {future.key: position for position, future in enumerate(futures)}
        for future in as_completed(futures, loop=self._client.loop):
            yield positions[future.key], future.result()

    def close(self) -> None:
        self._client.close()
        super().close()


@contextmanager
def executor_for(jobs: int | None, scheduler: str | None) -> Iterator[Executor]:
    executor = Cluster(scheduler, jobs) if scheduler else Executor(jobs)
    try:
        yield executor
    finally:
        executor.close()
