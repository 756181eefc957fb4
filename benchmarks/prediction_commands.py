"""CPU time and peak memory of the commands that train, validate and explain, on small and large simulated tables."""

import contextlib
import resource
import tempfile

import numpy as np

from commands import cohort, rng, saved, study, visits
from timing import command, print_machine

SURVIVAL = 'task = "survival"\ntime = "t"\nhorizons = [1, 3]\n'
COX = '[predictor]\nuse = "cox"'


def followed(rows):
    table = cohort(rows)
    event, censoring = rng.exponential(10 * np.exp(-table.y / 2)), rng.exponential(6, rows)
    return table.assign(t=np.minimum(event, censoring).round(3), y=1 * (event < censoring))


def cases():
    yield "train, regression, 350 by 30", "run", ["train", study("cohort", "", cohort(350))]
    for rows in 100, 1000:
        yield f"explain it, {rows:,} rows", "why", ["explain", "run", saved(cohort(rows))]
    for rows in 1000, 100_000:
        yield f"validate it, {rows:,} rows", "checked", ["validate", "run", saved(cohort(rows)), "--by", "x0"]
        yield "and recalibrate", "adapted", ["validate", "run", "in.csv", "--recalibrate"]
    yield "train, survival, 350 by 30", "run", ["train", study("events", SURVIVAL, followed(350))]
    yield "explain it, 100 rows", "why", ["explain", "run", saved(followed(100))]
    yield "validate it, 100,000 rows", "checked", ["validate", "run", saved(followed(100_000))]
    yield "train, cox, 20,000 by 30", "run", ["train", study("events", SURVIVAL + COX, followed(20_000))]
    horizons = '[progression]\ntime = "t"\nunit = "years"\nhorizon = [2, 5, 10]\n[predictor]\nuse = "linear"'
    for rows in 3000, 30_000:
        yield f"train, linear, 3 horizons, {rows:,} visits", "run", ["train", study("visits", horizons, visits(rows))]


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for title, out, arguments in cases():
            before = children_seconds()
            _, gigabytes = command(*arguments, "--out", out, "--overwrite")
            print(f"| {title} | {children_seconds() - before:.1f} | {gigabytes:.2f} |", flush=True)
