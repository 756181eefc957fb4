"""The `virtual-patients` augmenter: rows drawn from a model of the real ones."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from attrs import frozen

from myocast import InputError
from myocast.contracts import Additions, Array, Augmenter, Lesson
from myocast.options import option
from myocast_plugins.cohorts import fidelity
from myocast_plugins.cohorts.augmenters.virtual_patients import distributions, trees
from myocast_plugins.cohorts.augmenters.virtual_patients.constraints import Constraints
from myocast_plugins.cohorts.augmenters.virtual_patients.network import bayesian_network
from myocast_plugins.cohorts.augmenters.virtual_patients.source import Source

Method = Literal["normal", "log-normal", "supervised-trees", "unsupervised-trees", "rbf", "bayesian-network", "auto"]
METHODS: dict[str, Callable[[Source, int, np.random.Generator], Array]] = {
    "normal": partial(distributions.normal, log=False),
    "log-normal": partial(distributions.normal, log=True),
    "supervised-trees": partial(trees.from_leaves, supervised=True),
    "unsupervised-trees": partial(trees.from_leaves, supervised=False),
    "rbf": distributions.radial_basis,
    "bayesian-network": bayesian_network,
}
TRIAL_ROWS = 2000
MOST_TRIES = 200  # draws for each row that is wanted
MOST_SOURCE_ROWS = 50_000


@frozen
class VirtualPatients(Augmenter):
    method: Method = option("unsupervised-trees", help="auto picks the one with the least mean KS distance")
    rows: int | None = option(
        None, help="how many to add in a study; by default as many as there are", low=1, high=10**6
    )
    weight: float = option(1, help="the most that they may weigh, as a multiple of the real rows", low=0.01, high=100)

    def augment(self, lesson: Lesson, rng: np.random.Generator) -> Additions:
        table, columns = lesson.rows.set_axis(range(lesson.rows.shape[1]), axis=1), lesson.columns
        kinds = [columns[name] for name in lesson.rows.columns]
        if lesson.labels is not None:
            table[table.shape[1]] = lesson.labels.to_numpy()
            kinds.append(lesson.label_column)
        elif self.method == "supervised-trees":
            raise InputError("supervised-trees split on a target: name its column with --target")
        if len(table) > MOST_SOURCE_ROWS:
            table = table.sample(MOST_SOURCE_ROWS, random_state=rng)
        constraints = Constraints.of(Source.of(table.to_numpy(float), kinds))
        method, notes = self.method, []
        if method == "auto":
            candidates = [name for name in METHODS if lesson.labels is not None or name != "supervised-trees"]
            trials = {name: pd.DataFrame(_drawn(name, constraints, TRIAL_ROWS, rng)) for name in candidates}
            distances = pd.Series({name: fidelity.ks_distances(table, rows).mean() for name, rows in trials.items()})
            method = distances.idxmin()  # type: ignore[assignment]
            notes = [f"auto chose {method}. Mean KS: {', '.join(f'{n} {d:.3f}' for n, d in distances.items())}."]
        count = lesson.count or self.rows or len(lesson.rows)
        values = _drawn(method, constraints, count, rng)
        names = [*lesson.rows.columns, None if lesson.labels is None else lesson.labels.name]
        for formula in constraints.formulas:
            inputs = dict.fromkeys(str(names[term.place]) for term in formula.inputs)
            notes.append(f"{names[formula.result.place]} follows from {', '.join(inputs)}, as in every real row.")
        if len(values) < count:
            notes.append(f"Only {len(values):,} rows keep the {len(constraints.orders):,} orders between real columns.")
        rows = pd.DataFrame(values[:, : lesson.rows.shape[1]], columns=lesson.rows.columns)
        labels = None if lesson.labels is None else values[:, -1]
        return Additions(rows, labels, self.weight, notes)


def _drawn(method: str, constraints: Constraints, count: int, rng: np.random.Generator) -> Array:
    """Rows that keep the constraints. Extra rows are drawn, to replace any that copy a unique real patient."""
    source, wanted = constraints.source, count + count // 4 + 10
    kept, tried = source.values[:0], 0
    while len(kept) < count and tried < MOST_TRIES * wanted:
        size = int(min((wanted - len(kept)) * (tried + 1) / (len(kept) + 1), max(wanted, 20_000)))
        values, broken = constraints.imposed(source.respected(METHODS[method](source, size, rng)), rng)
        kept, tried = np.vstack([kept, values[~broken]]), tried + size
    real, drawn = (pd.util.hash_pandas_object(pd.DataFrame(rows), index=False) for rows in (source.values, kept))
    is_copy = drawn.isin(real.drop_duplicates(keep=False)).to_numpy()
    return kept[np.argsort(is_copy, kind="stable")[:count]]
