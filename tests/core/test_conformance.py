"""Every built-in passes its suite, and the suites can fail."""

import sys

import numpy as np
import pandas as pd
import pytest
from attrs import frozen

import myocast
from myocast import registry, testing
from myocast.contracts import Simulator
from myocast.workflows.calibration import report
from myocast.workflows.prediction import training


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
    entry.name for entry in registry.installed().entries if entry.package == "myocast" and entry.kind != "example"
]


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_conforms(name, monkeypatch):
    for module in report, training:  # drawing takes most of a small run's time
        monkeypatch.setattr(module, "write_report", lambda *_: None)
    component = registry.installed().load(name)(**OPTIONS.get(name, {}))
    for check in testing.checks(component, **INPUTS.get(name, {})):
        check()


@frozen
class Careless(Simulator):
    def simulate(self, table, outputs):
        return pd.DataFrame({"y": table.iloc[:, 0] - table.iloc[:, 0].mean()})


def test_a_careless_simulator_fails_the_checks_that_name_its_faults():
    failed = []
    for check in testing.checks(Careless(), ranges={"a": (0, 1), "b": (0, 1)}, outputs=["y"]):
        try:
            check()
        except AssertionError:
            failed.append(check.name.removeprefix("Careless-"))
    assert failed == ["rows_do_not_depend_on_each_other", "takes_columns_by_name", "every_parameter_matters"]


@pytest.mark.parametrize("attempt", [1, 2])
def test_a_script_registers_a_component_that_the_fixture_then_forgets(attempt, isolated_registry):
    assert not isolated_registry.has("careless")
    for _ in range(2):  # as when a notebook's cell is run again
        myocast.register("careless", Careless)
    assert myocast.simulate({"a": [1, 3]}, use="careless", outputs="y", jobs=1).y.to_list() == [-1, 1]
    with pytest.raises(myocast.InputError, match="myocast already has a simulator named 'triseg'"):
        myocast.register("triseg", Careless)
