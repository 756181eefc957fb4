"""The `simulated-patients` augmenter: rows whose measurements and labels come from the simulator."""

import threading

import numpy as np
import pandas as pd
from attrs import field, frozen

from myocast import InputError
from myocast.contracts import REAL, Additions, Array, Augmenter, Lesson
from myocast.execution import seeded
from myocast.options import option
from myocast_plugins.cohorts.data.numeric import standardised
from myocast_plugins.heart.twin.measurements import check_units, read_measurements
from myocast_plugins.population import Population

NEIGHBOURS = 40
_drawing = threading.Lock()


@frozen
class SimulatedPatients(Population, Augmenter):
    label: str | None = option(None, help="the output that is the target; by default the one of its name")
    rows: int = option(1000, help="how many to add", low=1, high=10**6)
    weight: float = option(3, help="the most that they may weigh, as a multiple of the real rows", low=0.01, high=1000)
    pool: int = option(8000, help="simulated patients to choose them from", low=100, high=10**6)
    #: By their outputs. Every fold shares them, as they owe nothing to any patient.
    _pools: dict[tuple[str, ...], pd.DataFrame] = field(factory=dict, init=False, eq=False, repr=False)

    def augment(self, lesson: Lesson, rng: np.random.Generator) -> Additions:
        real = lesson.rows[lesson.origin == REAL].reset_index(drop=True)
        if lesson.labels is not None and lesson.labels.name in real:
            raise InputError("it simulates patients as they are today, so it cannot label a progression")
        mapped = [*self.columns.values(), *self.mapping(pd.DataFrame(columns=list(lesson.columns))).values()]
        if not real.columns.isin(mapped).any() and any(name in lesson.columns for name in mapped):
            return Additions(real[:0], np.empty(0))  # an ablation or a selector has taken the measurements away
        patients = read_measurements(self, real.reindex(columns=list(lesson.columns)))
        features = {name: column for name, column in patients.mapping.items() if column in real}
        target = [] if lesson.labels is None else [self.model.output(self.label or str(lesson.labels.name))[0]]
        pool = self._pool(list(dict.fromkeys([*patients.means.columns, *target])))
        check_units(self, patients, pool)

        # Each new patient is one of the simulated ones nearest to a real one, and takes the other columns from it.
        simulated = [name for name in features if name in pool]
        like = rng.integers(len(real), size=lesson.count or self.rows)
        templates, place = np.unique(like, return_inverse=True)
        nearest = _nearest(
            patients.means.join(patients.known)[simulated].to_numpy()[templates], pool[simulated].to_numpy()
        )
        chosen = pool.iloc[nearest[place, rng.integers(nearest.shape[1], size=len(like))]].reset_index(drop=True)
        noisy = self.measured(chosen[[name for name in simulated if name in patients.means]], rng)
        rows = real.iloc[like].reset_index(drop=True)
        for name in simulated:
            values = noisy[name] if name in noisy else chosen[name]
            rows[features[name]] = (values / self.factor(name)).where(rows[features[name]].notna())
        labels = None
        if lesson.labels is not None:
            labels = lesson.as_labels(chosen[target[0]].to_numpy() / self.factor(target[0]))
            if lesson.label_column.kind != "category":
                labels = _matched(labels, lesson.labels.to_numpy()[lesson.origin == REAL])
            elif not np.isin(labels, range(len(lesson.label_column.levels))).all():
                raise InputError("to label classes, the study needs a `diagnosis` on an output of the simulator")
        return Additions(rows, labels, self.weight, ["These patients are simulated."])

    def _pool(self, outputs: list[str]) -> pd.DataFrame:
        with _drawing:
            if tuple(outputs) not in self._pools:
                self._pools[tuple(outputs)] = self.draw(self.pool, outputs, seeded(0, "pool"))
            return self._pools[tuple(outputs)]


def _nearest(real: Array, pool: Array) -> np.ndarray:
    """The positions of each real patient's nearest simulated ones, by the measurements that the patient has."""
    from sklearn.neighbors import NearestNeighbors

    if not pool.shape[1]:
        return np.tile(np.arange(NEIGHBOURS), (len(real), 1))
    search = NearestNeighbors(n_neighbors=NEIGHBOURS, metric="nan_euclidean").fit(standardised(pool))
    return search.kneighbors(np.where(np.isnan(real), np.nan, standardised(real, like=pool)), return_distance=False)


def _matched(labels: Array, real: Array) -> Array:
    """With the real labels' mean and SD: the simulator is trusted for the pattern, not for the level."""
    return real.mean() + real.std() * standardised(labels[:, None])[:, 0]
