"""The task `survival`: its estimators and scores give known answers, and known risks are recovered."""

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import DATA, needs_real_data, quick_study, scores
from myocast import testing
from myocast.contracts import Sample
from myocast_plugins.cohorts.survival.cox import CoxRegression
from myocast_plugins.cohorts.survival.follow_up import LifeTable, pseudo_values
from myocast_plugins.cohorts.survival.metrics import c_index, horizon_metrics
from myocast_plugins.cohorts.survival.task import Survival


def followed(rows=1500, competing=0.0, censoring=0.4, seed=0):
    """Constant hazards, that of the event by x and sex. `truth` is the risk by t = 3."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"x": rng.normal(size=rows), "idle": rng.normal(size=rows), "male": rng.integers(2, size=rows)}
    )
    event = 0.07 * np.exp(0.8 * table.x + 0.5 * table.male)
    other = competing * np.exp(-0.5 * table.x) + 1e-12
    times = rng.exponential(1 / np.column_stack([np.full(rows, censoring), event, other]))
    truth = event / (event + other) * (1 - np.exp(-3 * (event + other)))
    return table.assign(t=times.min(axis=1), y=times.argmin(axis=1)), truth


def study(table, evaluation=None, **keys):
    return quick_study(table, evaluation, **{"task": "survival", "time": "t", "horizons": [1, 3]} | keys)


def tied():
    """Sixty rows, with many equal times and scores."""
    row = np.arange(60)
    inputs = np.column_stack([row * 7 % 11 - 5.0, row % 2])
    return inputs, np.column_stack([1 + (row * 5 % 7 + (10 - row * 7 % 11) // 2), row * 3 % 5 % 3]).astype(float)


def test_the_estimators_and_scores_agree_with_other_libraries():
    """The answers are those of lifelines and scikit-survival."""
    inputs, outcome = tied()
    single = np.column_stack([outcome[:, 0], outcome[:, 1] > 0])
    sample = Sample(single, single, np.ones((1, 60)))
    assert CoxRegression(alpha=0).fit(inputs, single).coef_ == pytest.approx([0.249158, 0.075466], abs=1e-5)
    assert LifeTable.of(single).risk(np.array([4, 8])) == pytest.approx([0.15429012, 0.52059619])
    assert LifeTable.of(outcome).risk(np.array([4, 8])) == pytest.approx([0.1016358, 0.33131921])
    assert c_index(inputs[:, 0], sample)[0] == pytest.approx(0.74447646)


def test_a_pseudo_value_is_the_estimate_plus_the_rows_influence():
    _, outcome = tied()
    horizons, small = np.array([4.0, 8.0]), 1e-6
    risk = LifeTable.of(outcome).risk(horizons)
    influence = [(LifeTable.of(outcome, 1 + small * row).risk(horizons) - risk) / small for row in np.eye(60)]
    assert pseudo_values(outcome, horizons) == pytest.approx(risk + 60 * np.array(influence), abs=1e-5)


def test_the_c_index_and_its_resamples_follow_a_count_of_all_pairs():
    table, truth = followed(300, competing=0.1)
    time, cause, score = table.t.round(1).to_numpy(), table.y.to_numpy(), truth.round(2).to_numpy()
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & (cause != 1)) | (cause == 2)
    pairs = outlasts & (cause == 1)[:, None]
    concordant = pairs * (np.sign(score[:, None] - score) + 1) / 2
    weights = np.vstack([np.ones(300), np.random.default_rng(0).multinomial(300, np.full(300, 1 / 300), 50)])
    exact = np.array([row @ concordant @ row / (row @ pairs @ row) for row in weights])
    found = c_index(score, Sample(np.column_stack([time, cause]), time, weights))
    assert found[0] == pytest.approx(exact[0])
    assert np.std(found - exact) < 0.25 * exact.std()


def test_censoring_does_not_move_the_scores():
    def scored(censoring):
        table, truth = followed(40_000, competing=0.1, censoring=censoring)
        outcome = table[["t", "y"]].to_numpy()
        found = horizon_metrics(truth.to_numpy(), 3, Sample(outcome, outcome, np.ones((1, len(table)))))
        return {name: statistic[0] for name, statistic in found.items()}

    whole, censored = scored(1e-9), scored(0.4)
    for name in "AUC", "Brier", "observed risk":
        assert censored[name] == pytest.approx(whole[name], abs=0.008), name
    assert (censored["calibration slope"], censored["calibration intercept"]) == pytest.approx((1, 0), abs=0.06)


@pytest.mark.parametrize(
    ("use", "competing", "error"),
    [("cox", 0, 0.025), ("cox", 0.15, 0.025), ("gbdt", 0.15, 0.05), ("random-forest", 0.15, 0.06), ("auto", 0, 0.04)],
)
def test_known_risks_are_recovered_under_heavy_censoring(use, competing, error):
    table, truth = followed(4000, competing)
    assert (table.y == 0).mean() > 0.55
    run = myocast.train(study(table, {"folds": 2, "inner_folds": 2}, predictor={"use": use}), report=False)
    predicted = myocast.predict(run, table.drop(columns=["t", "y"]))
    assert abs(predicted.y_risk_3 - truth).mean() < error
    assert predicted.y_risk_3.mean() == pytest.approx(truth.mean(), abs=0.025)
    assert (predicted.y_risk_1 <= predicted.y_risk_3).all()
    sums = myocast.explain(run, table[:2], report=False).table("shap").groupby(["target", "row"]).contribution.sum()
    assert sums["y_risk_3"].to_numpy() == pytest.approx(predicted.y_risk_3[:2])


def test_the_forest_finds_hazards_that_cross():
    rng = np.random.default_rng(0)
    operated = np.arange(2000) % 2
    time, lost = 3 * rng.weibull(np.where(operated, 0.5, 3)) * np.where(operated, 3, 1), rng.exponential(6, 2000)
    table = pd.DataFrame({"operated": operated, "t": np.minimum(time, lost), "y": time < lost})
    run = myocast.train(study(table, {"folds": 2, "inner_folds": 2}, predictor={"use": "random-forest"}), report=False)
    truth = 1 - np.exp(-np.array([[(1 / 3) ** 3, 1], [(1 / 9) ** 0.5, (1 / 3) ** 0.5]]))
    assert myocast.predict(run, table[:2])[["y_risk_1", "y_risk_3"]].to_numpy() == pytest.approx(truth, abs=0.04)


def test_a_shuffled_outcome_cannot_be_predicted():
    table, _ = followed()
    table[["t", "y"]] = table[["t", "y"]].sample(frac=1, random_state=0).to_numpy()
    assert scores(myocast.train(study(table), report=False))["C-index"] == pytest.approx(0.5, abs=0.05)


def test_the_results_have_a_row_for_each_patient_and_horizon_and_a_page():
    table, truth = followed(300, competing=0.1)
    run = myocast.train(study(table.assign(rule=100 * truth), {"baselines": ["rule"]}))
    rows, page = run.table("predictions"), run.report.read_text()
    assert list(rows.columns) == ["row", "id", "target", "fold", "horizon", "time", "event", "observed", "predicted"]
    assert rows[["row", "horizon"]].to_numpy().tolist() == [[row, time] for row in range(300) for time in (1, 3)]
    assert rows.observed.isna().equals((rows.event == 0) & (rows.time < rows.horizon))
    assert scores(run)["predicted risk at 3"] == pytest.approx(rows.query("horizon == 3").predicted.mean())
    assert run.summary["targets"]["y"]["features"] == ["idle", "male", "x"]
    assert "Aalen-Johansen" in page and "Competing events" in page and ">rule<" in page and "raised" not in page


def test_an_outcome_may_be_written_in_several_ways():
    table, _ = followed(200, competing=0.1)
    late = (table.y == 0) & (table.index % 2 == 0)  # they die after they are lost to follow-up
    ways = [
        (table, {}),
        (table.assign(y=table.y + 1), {"event": 2, "censored": 1}),
        (table.assign(y=table.y.map({0: "None", 1: "Stroke", 2: "death"})), {"event": "stroke", "censored": "none"}),
        (table.assign(y=table.y == 1, died=table.y == 2, t=table.t * 12), {"competing": ["died"], "unit": "months"}),
        (table.assign(y=table.y == 1, died=late | (table.y > 0), on=table.t + late), {"competing": {"died": "on"}}),
    ]
    first, *others = (myocast.train(study(data, **keys), report=False).table("predictions") for data, keys in ways)
    for other in others:
        assert other.event.equals(first.event)
        assert other.predicted.to_numpy() == pytest.approx(first.predicted)


TABLE = followed(200)[0]


@pytest.mark.parametrize("use", ["cox", "gbdt", "random-forest"])
def test_without_a_feature_that_varies_the_risk_is_that_of_the_cohort(use):
    table = TABLE.assign(x=1, idle=1, male=1)
    run = myocast.train(study(table, {"folds": 2, "inner_folds": 2}, predictor={"use": use}), report=False)
    assert myocast.predict(run, table).y_risk_3.to_numpy() == pytest.approx(
        scores(run)["observed risk at 3"], abs=0.005
    )


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        (TABLE.assign(y=TABLE.y + 1), {}, "holds 1, 2. Say which value is the event"),
        (TABLE, {"event": 3}, "under `event`: '3'"),
        (TABLE.assign(y=TABLE.x), {}, "must say whether the event happened"),
        (TABLE.assign(t=TABLE.t - 1), {}, "is negative"),
        (TABLE.assign(y=TABLE.y * (TABLE.t < 5)), {"horizons": [365]}, "beyond the longest follow-up"),
        (TABLE, {"horizons": [0.001]}, "too few events"),
        (TABLE, {"horizons": [0]}, "times above 0"),
        (TABLE, {"time": "y"}, "cannot be the `time`"),
        (TABLE, {"features": ["x", "t"]}, "'t' is a target"),
        (TABLE, {"predictor": {"use": "svm"}}, "svm does no survival"),
    ],
)
def test_bad_input_is_refused_by_its_cause(table, keys, message):
    with pytest.raises(myocast.InputError, match=message):
        myocast.train(study(table, **keys))


def visited(patients=300):
    table, _ = followed(patients, censoring=0.1)
    visits = table.assign(id=table.index).merge(pd.DataFrame({"month": [0, 12, 24]}), how="cross")
    return visits.assign(t=12 * visits.t, x=visits.x + np.random.default_rng(0).normal(0, 0.3, len(visits)))


def test_each_visit_before_the_event_is_predicted_from_what_was_known_by_then():
    visits = visited()
    keys = {"progression": {"time": "month", "unit": "months"}}
    run = myocast.train(study(visits, **keys), report=False)
    rows, before = run.table("predictions").query("horizon == 3"), visits[visits.month < visits.t]
    assert rows.row.to_list() == before.index.to_list()
    assert rows.time.to_numpy() == pytest.approx((before.t - before.month) / 12)
    assert rows.groupby("id").fold.nunique().max() == 1
    assert "x (trend)" in run.summary["targets"]["y"]["features"]
    assert scores(run)["C-index"] > 0.65

    new = visits.drop(columns=["t", "y"])
    early = new[new.month < 24]
    assert myocast.predict(run, new).y_risk_3[early.index].to_numpy() == pytest.approx(
        myocast.predict(run, early).y_risk_3
    )

    # As intervals, in which only a patient's last row has the outcome.
    is_last = ~before.id.duplicated(keep="last")
    intervals = before.assign(t=before.t.where(is_last, before.month + 12), y=before.y * is_last)
    again = myocast.train(study(intervals, **keys), report=False).table("predictions").query("horizon == 3")
    assert again[["time", "event"]].to_numpy() == pytest.approx(rows[["time", "event"]].to_numpy())
    with pytest.raises(myocast.InputError, match="same origin as the visits"):
        myocast.train(study(before.assign(t=before.t - before.month), **keys))


def test_the_task_conforms():
    for check in testing.checks(Survival("time", (1.0,))):
        check()


@needs_real_data
def test_real_heart_failure():
    keys = {"targets": ["died"], "time": "time_y", "horizons": 5, "predictor": {"use": "cox"}}
    found = scores(
        myocast.train(study(DATA / "heart-failure-survival.csv", {"folds": 8}, **keys), report=False), "died"
    )
    assert found["C-index"] >= 0.7
    assert found["predicted risk at 5"] == pytest.approx(found["observed risk at 5"], abs=0.02)
