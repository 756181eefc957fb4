"""Tuning beside a plain Optuna loop over LGBMRegressor, on simulated tables of 350 by 50, on one core."""

import argparse
import time
import warnings

import numpy as np
import optuna
import pandas as pd
from lightgbm import LGBMRegressor
from threadpoolctl import threadpool_limits

from myocast.contracts import Shape
from myocast.tables import Column
from myocast_plugins.cohorts.data.examples import Examples
from myocast_plugins.cohorts.learning.learner import Training
from myocast_plugins.cohorts.learning.tuning import Search, Split
from myocast_plugins.cohorts.predictors.boosting import Gbdt
from myocast_plugins.cohorts.tasks.regression import RegressionTarget
from timing import print_machine

TRIALS, FOLDS = 200, 8


def table(seed):
    """Correlated features, as an MRI report has. Odd seeds are smooth, and even ones have steps and products."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(350, 8)) @ rng.normal(size=(8, 50)) / 3 + rng.normal(size=(350, 50)) * 0.6
    smooth = x[:, :10] @ rng.normal(size=10) + 2 * np.tanh(x[:, 10])
    rough = 3 * (x[:, 0] > 0.3) + x[:, 1] * x[:, 2] + 2 * np.sin(2 * x[:, 3]) + abs(x[:, 4])
    signal = smooth if seed % 2 else rough
    return pd.DataFrame(x).add_prefix("x"), signal + rng.normal(size=350) * signal.std() / 2


def plain_loop(rows, y, folds, seed):
    """The seconds so far and the best mean squared error, after each trial."""

    def objective(trial):
        model = LGBMRegressor(
            n_estimators=trial.suggest_int("n_estimators", 50, 500),
            learning_rate=trial.suggest_float("learning_rate", 0.01, 0.3, log=True),
            num_leaves=trial.suggest_int("num_leaves", 2, 64, log=True),
            min_child_samples=trial.suggest_int("min_child_samples", 2, 50),
            subsample=trial.suggest_float("subsample", 0.5, 1),
            colsample_bytree=trial.suggest_float("colsample_bytree", 0.2, 1),
            reg_lambda=trial.suggest_float("reg_lambda", 1e-3, 30, log=True),
            subsample_freq=1,
            n_jobs=1,
            verbosity=-1,
        )
        x = rows.to_numpy()
        errors = [model.fit(x[folds != k], y[folds != k]).predict(x[folds == k]) - y[folds == k] for k in range(FOLDS)]
        trace.append((time.perf_counter() - start, np.mean(np.concatenate(errors) ** 2)))
        return trace[-1][1]

    trace, start = [], time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)).optimize(objective, TRIALS)
    return pd.DataFrame(trace, columns=["seconds", "error"]).cummin().assign(seconds=[s for s, _ in trace])


def ours(rows, y, folds, seed):
    class Traced(Search):
        def _unless_beaten(self, *arguments):
            outputs, excess = super()._unless_beaten(*arguments)
            error = np.inf if outputs is None else self.losses(outputs).mean()
            trace.append((time.perf_counter() - start, error))
            return outputs, excess

    trace, start = [], time.perf_counter()
    examples = Examples(rows, dict.fromkeys(rows, Column()), np.arange(len(y)), {"y": y}, False)
    target = RegressionTarget("y")
    trainings = [Training.of(examples.take(folds != k), target, rows) for k in range(FOLDS)]
    splits = [Split.of(one, np.flatnonzero(folds == k), rows[folds == k]) for k, one in enumerate(trainings)]
    Traced(splits, target, y, Shape("regression", *rows.shape), TRIALS, seed).search(Gbdt(), TRIALS)
    return pd.DataFrame(trace, columns=["seconds", "error"]).cummin().assign(seconds=[s for s, _ in trace])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[5, 6])
    print_machine()
    for seed in parser.parse_args().seeds:
        rows, y = table(seed)
        with threadpool_limits(1):
            own, plain = (search(rows, y, np.arange(len(y)) % FOLDS, seed) for search in (ours, plain_loop))
        goal = plain.error.iloc[-1]
        theirs, reached = (trace.seconds[trace.error <= goal].min() for trace in (plain, own))
        print(
            f"Table {seed}: the plain loop takes {plain.seconds.iloc[-1]:.0f} s, and finds its best error, {goal:.3f},"
            f" after {theirs:.0f} s. myocast reaches that after {reached:.1f} s ({theirs / reached:.0f} times sooner),"
            f" and ends at {own.error.iloc[-1]:.3f} after {own.seconds.iloc[-1]:.0f} s.",
            flush=True,
        )


if __name__ == "__main__":
    main()
