"""Visit records: pairing, what a visit may know, and what can be learnt from it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import myocast
from helpers import DATA, needs_real_data, quick_study, scores
from myocast.tables.columns import Column, identifiers
from myocast_plugins.cohorts.visits import Visits
from myocast_plugins.cohorts.visits.history import history_features
from myocast_plugins.cohorts.visits.records import record_features
from myocast_plugins.cohorts.visits.settings import Progression
from myocast_plugins.cohorts.visits.times import years

pytestmark = pytest.mark.usefixtures("no_report")
IN_YEARS = {"time": "t", "unit": "years", "horizon": 10, "tolerance": 2}
NUMBER = {"y": Column()}


def visits_of(table, **settings):
    return Visits.read(table, identifiers(table["id"]), Progression(**IN_YEARS | settings))


def known(table, medications):
    visits = visits_of(table)
    rows, _, own = history_features(visits, table[["y"]], NUMBER, ["y"])
    return pd.concat([rows, own, record_features(visits, "medications", medications, "id", ["a"])[0]], axis=1)


def test_each_visit_gets_the_nearest_measured_follow_up_within_the_tolerance():
    table = pd.DataFrame(
        {"id": [1, 1, 1, 1, 2, 2, 1], "t": [0, 9, 10, 11.5, 0, 12, 3], "y": [1, 2, np.nan, 4, 5, 6, 7]}
    )
    later = visits_of(table).at_horizon(table.y.to_numpy(), Column(), 10)
    assert np.nan_to_num(later).tolist() == [2, 0, 0, 0, 6, 0, 4]


def test_a_history_by_hand():
    table = pd.DataFrame({"id": 1, "t": [4, 0, 2, 7], "y": [16, 10, np.nan, np.nan]})
    medications = pd.DataFrame({"id": 1, "medication": ["a", "A"], "start": [1, 6], "stop": [3, np.nan]})
    rows = known(table, medications).iloc[[1, 2, 0, 3]].fillna(-1)
    assert rows["y"].to_list() == [10, 10, 16, 16]
    assert rows["y (age)"].to_list() == [0, 2, 0, 3]
    assert rows["y (trend)"].to_list() == pytest.approx([-1, -1, 1.5, 1.5], rel=0.01)
    assert rows["a (count)"].to_list() == [0, 1, 1, 2]
    assert rows["a (years since)"].to_list() == [-1, 1, 3, 1]
    assert rows["a (in use)"].to_list() == [0, 1, 0, 1]


@given(st.integers(0, 2**32), st.integers(0, 19))
def test_nothing_dated_after_a_visit_changes_its_features(seed, today):
    rng = np.random.default_rng(seed)

    def draw():
        visits = {"id": rng.integers(3, size=30), "t": rng.integers(20, size=30), "y": rng.normal(size=30)}
        drugs = pd.DataFrame({"id": rng.integers(3, size=9), "drug": "a", "start": rng.integers(20, size=9)})
        return pd.DataFrame(visits).mask(rng.random((30, 3)) < [0, 0, 0.3]), drugs.assign(stop=drugs.start + 4.0)

    (table, drugs), (other_table, other_drugs) = draw(), draw()
    past = table[table.t <= today]
    changed = pd.concat([past, other_table[other_table.t > today]], ignore_index=True)
    begun = drugs[drugs.start <= today]
    changed_drugs = pd.concat(
        [begun.assign(stop=begun.stop.mask(begun.stop > today)), other_drugs[other_drugs.start > today]]
    )
    before, after = known(table, drugs).loc[past.index], known(changed, changed_drugs)[: len(past)]
    np.testing.assert_array_equal(before, after)


@pytest.mark.parametrize(
    ("dates", "date_format"),
    [
        (["2020-02-01", "2020-03-13 14:30"], None),
        (["01/02/2020", "13/03/2020"], None),
        (["2/1/2020", "3/13/2020"], None),
        (["1.2.2020", "13.3.2020"], None),
        (["1 Feb 2020", "March 13, 2020"], None),
        (["01/02/20", "13/03/20"], "%d/%m/%y"),
        (["20200201", "20200313"], "%Y%m%d"),
        ([20200201, 20200313], None),
        (["01/02/2020 08:21", "13/03/2020 23:59"], "%d/%m/%Y %H:%M"),
        (["01/02/2020 08:21", "13/03/2020"], "%d/%m/%Y"),
        (["08:21 01.02.20", "09:00 13.03.20"], "%H:%M %d.%m.%y"),
        (pd.to_datetime(["2020-02-01", "2020-03-13"]), None),
    ],
)
def test_dates_in_any_clear_spelling(dates, date_format):
    found = years(pd.DataFrame({"t": dates}), "t", Progression("t", 10, date_format=date_format))
    assert np.diff(found) * 365.25 == pytest.approx(41)


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["01/02/2020", "03/04/2020"], "'01/02/2020' is ambiguous"),
        (["13/02/2020", "02/13/2020"], "has the month first"),
        (["2020-02-30", "2020-02-01"], "'2020-02-30' is not a date"),
        (["01/02/20", "13/03/20"], "Give a date_format"),
        (["0", "365"], "give their unit"),
    ],
)
def test_dates_that_are_not_clear_get_a_message(dates, message):
    with pytest.raises(myocast.InputError, match=message):
        years(pd.DataFrame({"t": dates}), "t", Progression("t", 10))


def test_digits_that_spell_a_date_are_never_a_number_of_days():
    in_days = Progression("t", 10, unit="days")
    assert np.diff(years(pd.DataFrame({"t": [20200201, 20200313]}), "t", in_days)) * 365.25 == pytest.approx(41)
    with pytest.raises(myocast.InputError, match="looks like dates"):
        years(pd.DataFrame({"t": [202011, 202102]}), "t", Progression("t", 10, unit="months"))
    with pytest.raises(myocast.InputError, match="visits span 3,000 years"):
        visits_of(pd.DataFrame({"id": 1, "t": [0, 3000]}))


def test_an_undated_row_of_fixed_values_counts_from_the_first_visit():
    table = records("trend").assign(sex=lambda rows: np.where(rows.id % 2, "f", "m"))
    repeating = pd.concat([table[["id", "sex"]].drop_duplicates(), table.drop(columns="sex")], ignore_index=True)
    plain, exported = (myocast.train(quick_study(rows, progression=IN_YEARS)) for rows in (table, repeating))
    assert scores(exported) == pytest.approx(scores(plain))
    with pytest.raises(myocast.InputError, match=r"row 0, column 't'.*a visit needs its time"):
        myocast.train(quick_study(repeating.fillna({"y": 50}), progression=IN_YEARS))


def test_a_target_that_never_changes_and_a_column_that_is_its_follow_up_are_refused():
    table = records("trend")
    with pytest.raises(myocast.InputError, match="never changes within a patient"):
        myocast.train(quick_study(table.assign(y=table.id % 2), task="classification", progression=IN_YEARS))
    with pytest.raises(myocast.InputError, match="'last' orders the patients"):
        myocast.train(quick_study(table.assign(last=table.groupby("id").y.transform("last")), progression=IN_YEARS))


def records(future):
    """Three early visits of each patient along a line of their own, and one ten years after the last."""
    rng = np.random.default_rng(0)
    level, slope = rng.normal(50, 10, (300, 1)), rng.normal(0, 1, (300, 1))
    times = np.array([-7, -3, 0, 10])
    values = level + slope * times + rng.normal(0, 0.3, (300, 4))
    if future == "random":
        values[:, -1] = rng.normal(50, 10, 300)
    return pd.DataFrame({"id": np.repeat(range(300), 4), "t": np.tile(times, 300), "y": values.ravel()})


def test_a_planted_trend_is_found_and_explains_the_change():
    table = records("trend")
    run = myocast.train(quick_study(table, predictor={}, progression=IN_YEARS))
    mae = run.table("scores").query("metric == 'MAE'").set_index("model").value
    assert mae["auto"] < mae["no change"] / 4
    history = table[:3]
    assert myocast.predict(run, history).y[2] == pytest.approx(table.y[3], abs=3)
    assert myocast.predict(run, table[:4])[:3].equals(myocast.predict(run, history))
    assert not myocast.predict(run, table[:4]).unfamiliar_reason.str.contains("visit").any()
    assert "3 years ago" in myocast.explain(run, history.assign(y=history.y[:2])).summary["answer"][0]
    page = myocast.explain(run, history)
    assert f"y: {table.y[2]:.3g} today, and in 10 years" in page.summary["answer"][0]
    assert page.table("shap").groupby("row").contribution.sum().to_numpy() == pytest.approx(
        myocast.predict(run, history).y
    )


def test_a_random_future_scores_no_better_than_the_mean_even_with_augmenters():
    augmenters = [{"use": "self-training"}, {"use": "virtual-patients"}]
    run = myocast.train(quick_study(records("random"), predictor={}, progression=IN_YEARS, augmenter=augmenters))
    assert scores(run)["relative RMSE"] > 0.99
    assert "Augmentation did not help" in " ".join(run.summary["answer"])
    assert {"no augmentation", "no change", "cohort mean"} <= set(run.table("scores").model)


def test_events_are_learnt_from_and_needed_for_new_patients():
    table = records("trend")
    events = pd.DataFrame({"id": range(0, 300, 2), "date": -1, "event": "infarct"})
    table.loc[(table.t == 10) & table.id.isin(events.id), "y"] -= 20
    run = myocast.train(quick_study(table, progression=IN_YEARS | {"events": events}))
    with pytest.raises(myocast.InputError, match="--with events=FILE"):
        myocast.predict(run, table[:3])
    struck, spared = (myocast.predict(run, table[:3], tables={"events": own}).y[2] for own in (events, events[:0]))
    assert struck - spared == pytest.approx(-20, abs=2)


@needs_real_data
def test_framingham():
    features = [
        "SEX",
        "AGE",
        "*BP",
        "BMI",
        "TOTCHOL",
        "C*",
        "DIABETES",
        "BPMEDS",
        "HEARTRTE",
        "GLUCOSE",
        "educ",
        "PREV*",
    ]
    progression = {"time": "TIME", "unit": "days", "horizon": 10, "tolerance": 2.5}
    limits = {"SYSBP": 13.7, "BMI": 1.66, "TOTCHOL": 25.8}
    study = {"data": DATA / "framingham.csv", "id": "RANDID", "targets": list(limits), "progression": progression}
    run = myocast.train(study | {"features": features, "exclude": ["CVD"], "evaluation": {"trials": 3}})
    assert run.summary["targets"]["SYSBP"]["rows"] == 3205
    for target, limit in limits.items():
        assert scores(run, target)["MAE"] <= limit


@needs_real_data
def test_heart_valves():
    progression = {"time": "time", "unit": "years", "horizon": 5, "tolerance": 1}
    study = {"data": DATA / "heart-valve.csv", "id": "num", "targets": ["lvmi"], "progression": progression}
    run = myocast.train(study | {"exclude": ["fuyrs", "status", "log.*"]})
    mae = run.table("scores").query("metric == 'MAE'").set_index("model").value
    assert mae["auto"] < mae["no change"] == pytest.approx(40.9, abs=0.05)
    assert scores(run, "lvmi")["R2"] < 0.4
