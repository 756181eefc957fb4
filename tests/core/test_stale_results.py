"""Stored results are used only while their component still gives them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from attrs import frozen

import myocast
from helpers import QUICK, cohort, observed, quick_study, scores, study_of
from myocast.contracts import Features, Featurizer
from myocast_plugins.cohorts.data import joined_features

SMC = {"use": "smc", "draws": 64, "particles": 256}


def two_stages(function):
    study = study_of(function, {"a": [0, 1]}, observed(y=(50, 2)), SMC)
    study["stage"].append({"name": "later", "vary": {"b": [0, 1]}, "observations": observed(z=(0.5, 0.1))})
    return study


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("gain", [100, 60])
def test_a_notebooks_function_is_resumed_only_if_it_gives_the_same(gain, noise):
    settings, rng = {"gain": 100, "stop": True}, np.random.default_rng(0)

    def model(table):
        if "b" in table and settings["stop"]:
            raise KeyboardInterrupt
        return {"y": settings["gain"] * table.a + rng.normal(0, noise, len(table)), "z": table.get("b", table.a)}

    with pytest.raises(KeyboardInterrupt):
        myocast.calibrate(two_stages(model), "run")
    settings.update(gain=gain, stop=False)
    run = myocast.calibrate(two_stages(model), "run")
    for stage in run.stages:
        assert run.draws(stage).a.median() == pytest.approx(50 / gain, abs=0.02)
    assert run.summary["answer"][-1].startswith("Resumed with" if gain == 100 else "The simulator has changed")


SOURCES = {
    "helper module": ("import helper\ndef run(t): return {'y': helper.GAIN * t.a}", "helper.py", "GAIN = {}"),
    "package, imported late": (
        "def run(t):\n    from parts.gain import GAIN\n    return {'y': GAIN * t.a}",
        "parts/gain.py",
        "GAIN = {}",
    ),
    "data file": (
        "import pathlib\nGAIN = float((pathlib.Path(__file__).parent / 'data' / 'gain.txt').read_text())\n"
        "def run(t): return {'y': GAIN * t.a}",
        "data/gain.txt",
        "{}",
    ),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_what_a_function_needs_beside_it_is_read_anew_and_goes_with_the_run(kind):
    source, name, text = SOURCES[kind]
    beside = Path("study", name)
    beside.parent.mkdir(parents=True)
    Path("study/model.py").write_text(source)
    study = study_of("study/model.py:run", {"a": [0, 1]}, observed(y=(50, 5)), QUICK | {"waves": 0})
    beside.write_text(text.format("1.0"))
    with pytest.raises(myocast.NoResult):
        myocast.calibrate(study, "run")
    beside.write_text(text.format("1e2"))
    assert myocast.calibrate(study, "run").draws().equals(myocast.calibrate(study).draws())

    shutil.rmtree("study")
    rows = myocast.forecast(shutil.move("run", "moved"), trust=True).table("forecast")
    assert rows.y.to_numpy() == pytest.approx(100 * rows.a)


def test_a_rebuilt_program_is_neither_resumed_nor_forecast_from():
    def build(gain):
        Path("solver").write_text(f'#!/bin/sh\nawk "BEGIN {{ printf \\"{{%cy%c: %.9g}}\\", 34, 34, {gain} * $1 }}"\n')
        Path("solver").chmod(0o755)

    study = study_of(None, {"a": [0, 1]}, observed(y=(50, 5)), QUICK | {"draws": 8}, budget=40)
    study["simulator"] = {"use": "command", "command": [str(Path("solver").absolute()), "{a}"]}
    build(1)
    with pytest.raises(myocast.NoResult):
        myocast.calibrate(study, "run")
    build(100)
    assert myocast.calibrate(study, "run").draws().a.between(0.4, 0.6).all()
    assert myocast.forecast("run", trust=True).summary["status"] == "done"
    build(80)
    with pytest.raises(myocast.InputError, match="no longer gives the outputs of the draws"):
        myocast.forecast("run", trust=True)


def test_features_are_cached_only_while_the_featurizer_gives_them(isolated_registry, monkeypatch):
    monkeypatch.setattr(joined_features, "SECONDS_WORTH_CACHING", -1)
    table, seen, settings = cohort(), [], {"gain": 1}

    @frozen
    class Doubled(Featurizer):
        def features(self, table, id_column, seed, workers):
            seen.append(len(table))
            values = np.where(table.x > 1, settings["gain"], 1) * 2 * table.x
            return Features(pd.DataFrame({"f": values, "status": "ok"}), ["f"], ["x"])

    def train():
        seen.clear()
        study = quick_study(table, features=["sex"], featurizer=[{"use": "doubled"}])
        return myocast.train(study, "run", overwrite=True)

    myocast.register("doubled", Doubled)
    before = train().table("predictions")
    assert train().table("predictions").equals(before)
    assert max(seen) < 10

    settings["gain"] = 1000
    run = train()
    assert max(seen) == 120
    assert (myocast.predict(run, table).y - table.y).abs().mean() == pytest.approx(scores(run)["MAE"], rel=0.2)


def test_a_model_refuses_a_featurizer_that_has_changed_since(isolated_registry):
    settings = {"offset": 0}

    @frozen
    class Shifted(Featurizer):
        def features(self, table, id_column, seed, workers):
            return Features(pd.DataFrame({"f": table.x + settings["offset"], "status": "ok"}), ["f"], ["x"])

    myocast.register("shifted", Shifted)
    run = myocast.train(quick_study(cohort(), features=["sex"], featurizer=[{"use": "shifted"}]))
    assert len(myocast.predict(run, cohort(5))) == 5
    settings["offset"] = 1
    with pytest.raises(myocast.InputError, match="no longer gives the features"):
        myocast.predict(run, cohort(5))
