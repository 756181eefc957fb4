"""Progress on a terminal, and silence anywhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(doing: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Show a bar of `total` steps for the block. It yields a function that takes `advance=` or `description=`."""
    if total == 0 or not (sys.stderr and sys.stderr.isatty()):
        yield lambda **_: None
        return
    from rich import progress as bars
    from rich.console import Console

    clock = bars.TimeElapsedColumn() if total is None else bars.TimeRemainingColumn()
    columns = [bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn(), clock]
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda **changes: bar.update(task, **changes)
