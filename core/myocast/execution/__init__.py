"""Running simulations: in batches, on threads or on a cluster."""

from myocast.execution.batches import all_or_nothing, failure_counts, invalid_rows, run, run_here
from myocast.execution.bound import Model
from myocast.execution.executors import Executor, executor_for
from myocast.execution.probes import refuse_unread_days, still_gives
from myocast.execution.progress_bar import progress
from myocast.execution.seeds import seeded

__all__ = [
    "Executor",
    "Model",
    "all_or_nothing",
    "executor_for",
    "failure_counts",
    "invalid_rows",
    "progress",
    "refuse_unread_days",
    "run",
    "run_here",
    "seeded",
    "still_gives",
]
