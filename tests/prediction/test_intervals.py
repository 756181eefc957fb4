"""Intervals follow the patient, a target's transform is chosen, and a regression gives a diagnosis its probability."""

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import TESTS, cohort, quick_study, scores
from myocast_plugins.cohorts.tasks.intervals import ErrorModel


def skewed(rows, seed=0):
    table = cohort(rows, seed)
    return table.assign(y=np.exp(5 + table.x + np.random.default_rng(seed + 9).normal(0, 0.5, rows)))


def held(predicted, measured):
    return measured.between(predicted.y_lower, predicted.y_upper)


@pytest.mark.parametrize("transform", ["auto", "none"])
def test_intervals_hold_each_quarter_of_a_skewed_target(transform):
    run, new = myocast.train(quick_study(skewed(600), transform=transform), report=False), skewed(4000, seed=1)
    predicted = myocast.predict(run, new)
    quarters = np.argsort(np.argsort(predicted.y.to_numpy(), kind="stable")) // 1000
    assert held(predicted, new.y).groupby(quarters).mean().between(0.8, 0.98).all()
    assert ("logarithm" in " ".join(run.summary["answer"])) == (transform == "auto")
    if transform == "auto":
        assert (predicted.y_upper - predicted.y).median() > 1.3 * (predicted.y - predicted.y_lower).median()
        assert (predicted.y / np.exp(5 + new.x)).between(0.8, 1.25).mean() > 0.99
        rows = run.table("predictions")
        top = rows[rows.predicted > rows.predicted.quantile(0.75)]
        assert scores(run)["coverage in quarter 4"] == pytest.approx(top.observed.between(top.lower, top.upper).mean())


def test_a_skewed_target_that_is_linear_in_its_features_keeps_its_scale():
    table = cohort(300).assign(x=lambda table: np.exp(table.x))
    run = myocast.train(quick_study(table.assign(y=10 * table.x + table["EF [%]"] / 5)), report=False)
    assert scores(run)["R2"] > 0.999


def test_intervals_are_narrow_where_a_feature_says_that_errors_are_small():
    def drawn(rows, seed):
        table = cohort(rows, seed)
        noise = np.random.default_rng(seed + 9).normal(0, np.where(table.sex == "male", 4, 1))
        return table.assign(y=30 + 6 * table.x + noise)

    new = drawn(4000, 1)
    predicted = myocast.predict(myocast.train(quick_study(drawn(500, 0)), report=False), new)
    widths = (predicted.y_upper - predicted.y_lower).groupby(new.sex).mean()
    assert widths.to_dict() == pytest.approx({"female": 2 * 1.645, "male": 8 * 1.645}, rel=0.2)
    assert held(predicted, new.y).groupby(new.sex).mean().between(0.85, 0.95).all()


@pytest.mark.parametrize("patients", [12, 30, 100])
def test_small_calibration_sets_keep_the_level_on_average(patients):
    rng, shares = np.random.default_rng(0), []
    for _ in range(100):
        predicted, features = rng.normal(size=patients + 500), pd.DataFrame({"idle": rng.normal(size=patients + 500)})
        errors = np.exp(predicted / 2) * (rng.exponential(size=len(predicted)) - 1)
        model = ErrorModel.fit(errors[:patients], predicted[:patients], features[:patients], np.arange(patients))
        scaled, (low, high) = (errors / model.scale(predicted, features))[patients:], model.bounds(0.9)
        shares.append(((low <= scaled) & (scaled <= high)).mean())
    assert 0.885 < np.mean(shares) < 0.94


def test_each_patient_counts_once():
    errors, patients = np.r_[np.arange(-9.0, 10), np.zeros(500)], np.r_[np.arange(19), np.full(500, 9)]
    model = ErrorModel.fit(errors, np.zeros(519), pd.DataFrame(index=range(519)), patients)
    assert (model.bounds(0.9), model.bounds(0.8)) == ((-9, 9), (-8, 8))


def test_the_level_is_chosen_in_the_study_or_later():
    table, new = cohort(400), cohort(3000, seed=1)
    run, half = (myocast.train(quick_study(table, level=level), report=False) for level in (0.9, 0.5))
    assert "The 50% intervals hold" in half.summary["answer"][0]
    assert myocast.predict(run, new, level=0.5).equals(myocast.predict(half, new))
    for level in 0.5, 0.97:
        assert held(myocast.predict(run, new, level=level), new.y).mean() == pytest.approx(level, abs=0.05)
    with pytest.raises(myocast.InputError, match=r"allow from 0.5 to 0.998"):
        myocast.predict(run, new, level=0.9999)
    with pytest.raises(myocast.InputError, match="99% intervals need 99 patients"):
        myocast.train(quick_study(cohort(60), level=0.99))
    with pytest.raises(myocast.InputError, match="saved only its 90% interval"):
        myocast.predict(TESTS / "format-1" / "model", TESTS / "format-1" / "patients.csv", level=0.8)


def test_a_common_diagnosis_gets_a_true_probability_and_a_useful_threshold():
    from scipy.stats import norm

    def drawn(rows, seed):
        table = cohort(rows, seed)
        return table.assign(y=30 + 6 * table.x + np.random.default_rng(seed + 9).normal(0, 5, rows))

    run, new = myocast.train(quick_study(drawn(800, 0), diagnosis={"y": ">= 20"}), report=False), drawn(3000, 1)
    assert min(scores(run)["sensitivity"], scores(run)["specificity"]) > 0.65
    for asked, truth, positive in [
        (None, norm.sf(20, 30 + 6 * new.x, 5), new.y >= 20),
        ("y < 38", norm.cdf(38, 30 + 6 * new.x, 5), new.y < 38),
    ]:
        predicted = myocast.predict(run, new, diagnosis=asked)
        assert abs(predicted.y_probability - truth).mean() < 0.03
        assert ((predicted.y_diagnosis == positive).groupby(positive).mean() > 0.65).all()
