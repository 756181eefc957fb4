"""Every built-in passes its suite, and the suites can fail."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from attrs import frozen
from sklearn.dummy import DummyClassifier, DummyRegressor

import myocast
from myocast import testing
from myocast.components import registry
from myocast.contracts import (
    Additions,
    Augmenter,
    Calibration,
    Calibrator,
    Emulator,
    Explainer,
    Features,
    Featurizer,
    FittedEmulator,
    Predictor,
    Selector,
    Simulator,
    Span,
)
from myocast_plugins.cohorts import training


def doubled(table):
    return pd.DataFrame({"y": 2 * table.a})


ECHO = "import json, sys; print(json.dumps(dict(y=2 * float(sys.argv[1]))))"
PHASE = np.arange(24) / 24
BEAT = pd.DataFrame({"time": PHASE, "flow": 300 * np.sin(np.pi * np.minimum(3 * PHASE, 1))})
WAVES = pd.concat(
    [
        BEAT.assign(id=n, pressure=20 + BEAT.flow / 50 + (BEAT.flow - BEAT.flow.mean()).cumsum() / (100 * n))
        for n in (1, 2)
    ]
)
HEARTS = pd.DataFrame(
    {"LVEDV": np.linspace(100, 200, 12), "LVESV": np.linspace(40, 120, 12), "mPAP": np.arange(15, 27)}
)
OPTIONS = {
    "function": {"target": doubled},
    "command": {"command": (sys.executable, "-S", "-c", ECHO, "{a}")},
    "history-matching": {"candidates": 2**14, "runs": 40, "cloud": 1024, "draws": 64},
    "estimator": {"path": "sklearn.linear_model.LinearRegression"},
    "simulated-patients": {"pool": 300},
}
INPUTS = {
    "triseg": {"ranges": {"ras": (0.8, 2), "sbv": (800, 1200), "rmvb@0": (0.3, 2)}},
    "function": {"ranges": {"a": (0, 1)}, "outputs": ["y"]},
    "command": {"ranges": {"a": (0, 1)}, "outputs": ["y"]},
    "windkessel": {"table": WAVES},
    "twin": {"table": HEARTS[:3].assign(id=["a", "b", "c"])},
    "simulated-patients": {"table": HEARTS, "target": "mPAP"},
}
BUILT_IN = [
    entry.name
    for entry in registry.installed().entries
    if entry.package == "myocast" and entry.kind not in ("example", "command", "report_section")
]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_conforms(name, monkeypatch):
    monkeypatch.setattr(training, "write_report", lambda *_: None)  # drawing takes most of a small run's time
    component = registry.installed().load(name)(**OPTIONS.get(name, {}))
    for check in testing.checks(component, **INPUTS.get(name, {})):
        check()


@frozen
class Careless(Simulator):
    def simulate(self, table, outputs):
        return pd.DataFrame({"y": table.iloc[:, 0] - table.iloc[:, 0].mean()})


@frozen
class ByPosition(Emulator, FittedEmulator):
    def fit(self, inputs, outputs, rng):
        return self

    def predict(self, inputs):
        a, b = inputs.to_numpy().T
        mean = pd.DataFrame({"sum": 3 * a + b, "difference": a - b})
        return mean, mean * 0 - 1


@frozen
class Guessing(Calibrator):
    def calibrate(self, stage, bench):
        draws = stage.box.table(np.random.default_rng().random((200, 2)))
        return Calibration(draws.assign(sum=2.1, difference=0.3, verified=True))


@frozen
class Evenhanded(Explainer):
    def contributions(self, predict, rows, background, rng):
        whole = predict(rows) - predict(background).mean(axis=0)
        return np.repeat(whole[:, None] / rows.shape[1], rows.shape[1], axis=1)


@frozen
class Pickling(Predictor):
    def estimator(self, task, params, seed):
        return DummyRegressor() if task == "regression" else DummyClassifier()

    def space(self, shape):
        return {"idle": Span(1, 2, 3)} if shape.rows == 8 else {}

    def save(self, estimator, folder):
        (folder / "model").write_bytes(pickle.dumps(estimator))

    def load(self, folder, trust):
        return pickle.loads((folder / "model").read_bytes())


@frozen
class Copying(Augmenter):
    def augment(self, lesson, rng):
        return Additions(lesson.rows.sample(frac=1), None)


@frozen
class Centring(Featurizer):
    def features(self, table, id_column, seed, workers):
        values = table.iloc[:, 0].astype(float)
        return Features(
            pd.DataFrame({"id": table["id"], "f": values - values.mean(), "status": "ok"}), ["f"], ["LVEDV"]
        )


@frozen
class Alphabetical(Selector):
    keep: int = 1

    def select(self, rows, labels, columns, required, rng):
        return sorted(rows.columns)[: self.keep]


BROKEN = {
    Careless: (
        {"ranges": {"a": (0, 1), "b": (0, 1)}, "outputs": ["y"]},
        "rows_do_not_depend_on_each_other takes_columns_by_name every_parameter_matters",
    ),
    ByPosition: ({}, "gives_a_variance_for_each_mean takes_columns_by_name"),
    Guessing: ({}, "finds_a_known_answer verified_draws_hold_the_simulators_outputs repeats_with_the_same_seed"),
    Evenhanded: ({}, "contributions_add_up_and_skip_idle_features"),
    Pickling: (
        {},
        "first_guesses_are_inside_the_space learns_a_plain_signal predicts_from_its_files_without_trust"
        " writes_no_pickle_and_no_stray_file",
    ),
    Copying: ({}, "adds_labelled_rows_in_the_same_columns returns_only_new_rows repeats_with_the_same_generator"),
    Centring: (
        {"table": HEARTS.assign(id=range(12))},
        "patients_do_not_depend_on_each_other reads_cells_that_are_text_by_name",
    ),
    Alphabetical: ({}, "options_have_help ranks_a_plain_signal_first keeps_what_is_required_and_nothing_twice"),
}


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("broken", BROKEN, ids=lambda broken: broken.__name__)
def test_a_broken_component_fails_the_checks_that_name_its_faults(broken):
    inputs, expected = BROKEN[broken]
    failed = []
    for check in testing.checks(broken(), **inputs):
        try:
            check()
        except AssertionError:
            failed.append(check.name.partition("-")[2])
    assert failed == expected.split()


def test_every_suite_is_shown_to_fail():
    assert all(any(issubclass(broken, contract) for broken in BROKEN) for contract in testing.SUITES)


@pytest.mark.parametrize("attempt", [1, 2])
def test_a_script_registers_a_component_that_the_fixture_then_forgets(attempt, isolated_registry):
    assert not isolated_registry.has("careless")
    for _ in range(2):  # as when a notebook's cell is run again
        myocast.register("careless", Careless)
    assert myocast.simulate({"a": [1, 3]}, use="careless", outputs="y", jobs=1).y.to_list() == [-1, 1]
    with pytest.raises(myocast.InputError, match="myocast already has a simulator named 'triseg'"):
        myocast.register("triseg", Careless)
