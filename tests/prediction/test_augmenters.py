"""Virtual patients, self-training and RReliefF."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from attrs import frozen
from scipy.stats import ks_2samp

import myocast
from helpers import DATA, cli, cohort, needs_real_data, quick_study
from myocast.contracts import Additions, Augmenter, Column
from myocast_plugins.cohorts.rrelieff import RReliefF

METHODS = ["normal", "log-normal", "supervised-trees", "unsupervised-trees", "rbf", "bayesian-network", "auto"]


@pytest.mark.parametrize("method", METHODS)
def test_virtual_patients_keep_the_kinds_bounds_and_correlations_of_the_real_ones(method):
    real = cohort(600)
    real = real.assign(
        age=(50 + 8 * real.x).round().mask(real.index % 10 == 0), grade=real.index % 3 * 5, id=real.index
    )
    made = myocast.generate(real, 3000, method=method, target="y")
    assert list(made.columns) == ["x", "EF [%]", "sex", "y", "age", "grade", "origin"]
    assert len(made) == 3000
    assert (set(made.sex), set(made.grade)) == ({"female", "male"}, {0, 5, 10})
    assert (made.age.dropna() % 1 == 0).all()
    assert made.age.isna().mean() == pytest.approx(0.1, abs=0.03)
    assert real.y.min() <= made.y.min() < made.y.max() <= real.y.max()
    assert made.x.corr(made.y) > 0.65
    fidelity = made.attrs["fidelity"]
    assert fidelity["ks"]["y"] == pytest.approx(ks_2samp(real.y, made.y).statistic)
    assert max(fidelity["ks"].values()) < 0.08
    assert fidelity["copies"] < 0.01


def test_generate_on_the_command_line_repeats_and_never_says_anonymous():
    cohort().assign(name=[f"Person {n}" for n in range(120)]).to_csv("real.csv", index=False)
    said = cli("generate", "real.csv", "--rows", 50, "--out", "one.csv").stdout
    assert "Left out: name." in said
    assert "nearest real patient" in said
    assert "anonym" not in said.lower()
    assert pd.read_csv("one.csv").x.to_numpy() == pytest.approx(myocast.generate("real.csv", 50).x)
    for arguments in ["--rows", 0], ["--rows", 10**9], ["--rows", 5, "--use", "self-training"]:
        cli("generate", "real.csv", *arguments, status=2)


@needs_real_data
def test_virtual_patients_from_framingham():
    fidelity = myocast.generate(DATA / "framingham.csv", 10_000).attrs["fidelity"]
    assert max(fidelity["ks"].values()) <= 0.05
    assert fidelity["correlation_error"] <= 0.05
    assert fidelity["copies"] < 0.01


@frozen
class Oracle(Augmenter):
    sign: float = 1

    def augment(self, lesson, rng):
        LESSONS.append(lesson)
        x = rng.uniform(-3, 3, 500)
        return Additions(pd.DataFrame({"x": x}), self.sign * np.sin(3 * x), weight=20)


LESSONS = []


@pytest.mark.usefixtures("isolated_registry", "no_report")
def test_a_chain_keeps_only_the_augmenter_that_helps_on_the_inner_splits():
    myocast.register("oracle", Oracle)
    table = cohort(70).assign(y=lambda table: np.sin(3 * table.x).mask(table.index >= 50))
    chain = [{"use": "oracle", "sign": -1}, {"use": "oracle"}, {"use": "self-training"}, {"use": "oracle", "sign": -1}]
    narrow = {"use": "svm", "params": {"gamma": 20}}
    LESSONS.clear()
    run = myocast.train(quick_study(table, features=["x"], predictor=narrow, augmenter=chain))
    assert "Augmentation helped for y" in " ".join(run.summary["answer"])
    assert run.summary["targets"]["y"]["augmenters"].count("oracle") == 1
    assert len(run.table("predictions")) == 50
    assert {"real", "oracle"} <= {origin for lesson in LESSONS for origin in lesson.origin}
    assert min((lesson.origin == "real").sum() for lesson in LESSONS) <= 25  # an inner split of an outer fold


def test_rrelieff_finds_an_interaction_drops_a_near_copy_and_keeps_what_is_required():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(2000, 40))).add_prefix("x")
    rows["copy"] = rows.x7 + rng.normal(0, 0.01, 2000)
    labels = pd.DataFrame({"a": rows.x7 * rows.x21, "b": np.sign(rows.x7) * np.sign(rows.x21)})
    chosen = RReliefF(keep=3).select(rows, labels, defaultdict(Column), ["x0"], rng)
    assert set(chosen) in ({"x7", "x21", "x0"}, {"copy", "x21", "x0"})


@pytest.mark.parametrize("method", ["unsupervised-trees", "normal", "rbf", "bayesian-network"])
def test_orders_and_formulas_of_the_real_rows_hold_in_virtual_ones(method):
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"height": rng.normal(172, 9, 200), "weight": rng.normal(78, 12, 200)}).round()
    edv, share = rng.uniform(80, 300, 200), rng.uniform(0.25, 0.95, 200)
    real = real.assign(BMI=(real.weight / (real.height / 100) ** 2).round(1), EF=(100 - 100 * share).round())
    real = real.assign(EDV=edv.round(1), ESV=(edv * share).round(1), DBP=rng.normal(80, 15, 200).round())
    real = real.assign(SV=(real.EDV - real.ESV).round(1), SBP=real.DBP + rng.integers(5, 60, 200))
    real = real.assign(infarct=rng.integers(2, size=200)).mask(rng.random((200, 10)) < 0.03)
    real["coronary"] = np.maximum(real.infarct, rng.integers(2, size=200))
    made = myocast.generate(real, 2000, method=method)
    assert len(made) == 2000
    assert (made.weight / (made.height / 100) ** 2 - made.BMI).abs().max() < 0.1
    assert (100 * (1 - made.ESV / made.EDV) - made.EF).abs().max() < 1
    assert (made.EDV - made.ESV - made.SV).abs().max() < 0.11
    assert not ((made.DBP > made.SBP) | (made.infarct > made.coronary)).any()
    assert len([note for note in made.attrs["notes"] if "follows from" in note]) == 3


@needs_real_data
def test_virtual_hearts_from_acdc_keep_their_volumes_in_order():
    made = myocast.generate(DATA / "acdc.csv", 2000)
    edv, esv = made["ED[vol(LV)]"], made["ES[vol(LV)]"]
    assert (esv <= edv).all()
    assert (1 - esv / edv - made["EF(LV)"]).abs().max() < 0.001
