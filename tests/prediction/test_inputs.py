"""Tables and studies with faults get a message that names the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import cli, cohort, quick_study, scores
from myocast_plugins.cohorts.report import training

TABLE = cohort()
pytestmark = pytest.mark.usefixtures("no_report")


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        (TABLE, {"features": ["x", "ef"]}, "missing column 'ef'"),
        (TABLE, {"targets": ["yy"]}, "missing column 'yy'. Did you mean 'y'"),
        (TABLE, {"features": ["z*"]}, "matches no column"),
        (TABLE, {"features": ["x", "y"]}, "'y' is a target"),
        (TABLE.assign(log=np.log(TABLE.y)), {}, "'log' orders the patients exactly as the target"),
        (TABLE.assign(high=TABLE.y > 30), {"features": ["x", "high"]}, "'high' orders the patients"),
        (TABLE.sort_values("y").assign(n=range(120)), {"features": ["x", "n"]}, "'n' orders the patients"),
        (TABLE.assign(x=np.where(TABLE.x < 1, "<1", TABLE.x.round(2))), {}, "column 'x': '<1' is not a number"),
        (TABLE.assign(x=np.where(TABLE.x < 1, "not done", TABLE.x.round(2))), {}, "'not done' is not a number"),
        (TABLE.assign(x=["150/80", "130/70", "110/70"] * 40), {}, "row 0, column 'x': '150/80' is not a number"),
        (TABLE.assign(x=["50-55", "55-60", "60-65"] * 40), {}, "'50-55' is not a number.*`categorical`"),
        (TABLE.assign(x=[f"{60 + n} {'kg' if n % 9 else 'lb'}" for n in range(120)]), {}, "column 'x'.*not a number"),
        (TABLE, {"missing": {"xx": [999]}}, "missing column 'xx'"),
        (TABLE, {"evaluation": {"folds": "sex", "stratified": True}}, "stratified needs a number of folds"),
        (TABLE, {"predictor": {"use": "gbdt", "params": {"drop_rate": 0.2}}}, "no effect on gbdt"),
        (TABLE, {"predictor": {"use": "goss", "params": {"subsample": 0.5}}}, "no effect on goss"),
        (TABLE, {"predictor": {"use": "gbdt", "params": {"early_stopping_rounds": 5}}}, "no effect on gbdt"),
        (TABLE, {"predictor": {"use": "gbdt", "params": {"num_trees": 100}}}, "write n_estimators for num_trees"),
        (TABLE.assign(y=TABLE.x > 0), {"task": "classification"}, "'x' orders the patients.*or name it"),
        (TABLE, {"predictor": {"use": "sklearn.linear_model.Lasso", "params": {"alfa": 1}}}, "refuses its params"),
        (TABLE, {"predictor": {"params": {"gbdt": 3}}}, "must be a table"),
        (TABLE.assign(id=1, t=0), {"progression": {"time": "t", "unit": "days", "horizon": 5}}, "Check the horizon"),
        (TABLE.assign(x=["<5", *TABLE.x[1:]]), {}, "row 0, column 'x': '<5' is not a number"),
        (TABLE.assign(x=[np.inf, *TABLE.x[1:]]), {}, "not a finite number"),
        (TABLE.assign(y="ill"), {"task": "classification"}, "a single class"),
        (TABLE, {"task": "classification", "diagnosis": {"y": "> 500"}}, "a single class"),
        (TABLE, {"task": "classification"}, "give a limit"),
        (TABLE, {"targets": ["sex"]}, 'Set task = "classification"'),
        (TABLE[:8], {}, "too few rows: 8 patients"),
        (TABLE[:12], {}, "too few rows: 9 patients outside the fold"),
        (TABLE, {"diagnosis": {"y": "25"}}, "must look like '>= 25'"),
        (TABLE, {"diagnosis": {"z": "> 25"}}, "unknown target"),
        (TABLE, {"ordinal": ["sex"]}, "give the order of its grades"),
        (TABLE.assign(id=[None, *range(119)]), {}, "column 'id'.* is empty"),
        (TABLE.assign(id=np.arange(120) // 2), {"evaluation": {"folds": "sex"}}, "is in several folds"),
        (TABLE, {"evaluation": {"fold": 3}}, "unknown key 'fold'. Did you mean 'folds'"),
        (TABLE, {"evaluation": {"ablation": True}}, "needs from 2 to 6 feature groups"),
        (TABLE, {"predictor": {"use": "gdbt"}}, "Did you mean 'gbdt'"),
        (TABLE, {"predictor": {"use": "gbdt", "params": {"num_leafs": 3}}}, "unknown LightGBM parameter"),
        (TABLE, {"predictor": {"use": "gbdt", "params": {"eta": 0.1}}}, "write learning_rate for eta"),
        (TABLE, {"predictor": {"use": "linear", "params": {"alfa": 1}}}, "alfa"),
        (TABLE, {"predictor": {"use": "linear", "params": {"alpha": -1}}}, "alpha"),
        (TABLE, {"predictor": {"use": "os.system"}}, "not a scikit-learn estimator"),
        (TABLE, {"predictor": {"use": "sklearn.naive_bayes.GaussianNB"}}, "does no regression"),
    ],
)
def test_a_fault_is_named(table, keys, message):
    with pytest.raises(myocast.InputError, match=message):
        myocast.train(quick_study(table) | keys, "run")
    myocast.train(quick_study(TABLE), "run")  # and it has not spoilt the folder


def test_rows_without_a_target_are_counted():
    run = myocast.train(quick_study(TABLE.assign(y=TABLE.y.mask(TABLE.index % 10 == 0))))
    assert run.summary["targets"]["y"]["rows_without_target"] == 12
    assert "12 rows have no y, and are not scored." in run.summary["answer"]
    assert not (run.table("predictions").row % 10 == 0).any()


def test_only_a_star_is_special_and_no_pattern_matches_the_id_the_folds_or_a_target():
    table = TABLE.assign(
        id=range(120), site=np.arange(120) % 3, **{"E": TABLE.x**2, "a*": TABLE.x**3, "ab": TABLE.x**4}
    )

    def used(*features):
        return myocast.train(quick_study(table, {"folds": "site"}, features=features)).summary["targets"]["y"][
            "features"
        ]

    assert used("*") == ["a*", "ab", "E", "EF [%]", "sex", "x"]
    assert used("a*", "* [%]") == ["a*", "EF [%]"]


def test_the_grade_none_and_the_id_007_survive_a_file():
    grades = np.array(["None", "mild", "severe"])[np.digitize(TABLE.x, [-0.5, 0.5])]
    TABLE.assign(x=grades, id=[f"{n:03}" for n in range(120)]).to_csv("cohort.csv", index=False)
    run = myocast.train(quick_study("cohort.csv", ordinal={"x": ["None", "mild", "severe"]}))
    predicted = myocast.predict(run, "cohort.csv")
    assert predicted.id[7] == "007"
    assert predicted.y.groupby(grades).mean()[["None", "mild", "severe"]].diff().min() > 4


def test_the_command_line_exits_with_2_and_leaves_no_folder():
    TABLE.to_csv("cohort.csv", index=False)
    Path("study.toml").write_text('data = "cohort.csv"\ntargets = ["y"]\n[features]\nall = ["x", "sexx"]')
    assert (
        "cohort.csv: [features]: all: missing column 'sexx'"
        in cli("train", "study.toml", "--out", "run", status=2).stderr
    )
    assert "myocast train" in cli("calibrate", "study.toml", "--out", "run", status=2).stderr
    assert not Path("run").exists()
    assert pd.read_csv("cohort.csv").shape == TABLE.shape


def test_grades_need_not_be_whole_numbers_or_start_at_the_first():
    grade = np.digitize(TABLE.y, [28, 34])
    run = myocast.train(quick_study(TABLE.assign(y=grade / 2), ordinal=["y"], diagnosis={"y": ">= 0.5"}))
    assert set(myocast.predict(run, TABLE).y_grade) == {0, 0.5, 1}
    rows = run.table("predictions")
    assert scores(run)["sensitivity"] == pytest.approx(rows.diagnosis[grade > 0].mean())
    assert rows.probability.mean() == pytest.approx((grade > 0).mean(), abs=0.05)
    roman = TABLE.assign(y=np.array(["II", "III", "IV"])[grade])
    assert scores(myocast.train(quick_study(roman, ordinal=["y"], task="classification")))["accuracy"] > 0.6


def test_an_index_can_be_the_id_and_without_one_the_answer_says_so():
    twice = pd.concat([TABLE, TABLE]).rename_axis("num")
    assert myocast.train(quick_study(twice, id="num")).summary["targets"]["y"]["patients"] == 120
    assert "each row counts as a patient" in " ".join(myocast.train(quick_study(twice)).summary["answer"])


def test_a_clinicians_call_is_scored_as_a_diagnosis_and_fixed_params_stay_with_their_task():
    table = TABLE.assign(call=(TABLE.y > 32).astype(int))
    predictor = {"use": "linear", "params": {"alpha": 1}}
    run = myocast.train(quick_study(table, {"baselines": ["call"]}, diagnosis={"y": "> 32"}, predictor=predictor))
    call = run.table("scores").query("model == 'call'").set_index("metric").value
    assert call.drop("commonest class's accuracy").to_dict() == dict.fromkeys(
        ["AUC", "sensitivity", "specificity", "PPV", "NPV", "accuracy"], pytest.approx(1)
    )


def test_a_failed_run_does_not_cost_the_model_that_it_was_to_replace():
    before = myocast.predict(myocast.train(quick_study(TABLE), "run"), TABLE)
    with pytest.raises(myocast.InputError):
        myocast.train(quick_study(TABLE), "run", overwrite=True, options={"predictor.params.alfa": 3})
    assert myocast.predict("run", TABLE).equals(before)


def test_new_patients_need_only_the_columns_that_were_selected():
    run = myocast.train(quick_study(TABLE, selector={"keep": 2}))
    assert myocast.predict(run, TABLE[["x", "sex"]]).equals(myocast.predict(run, TABLE))


def features_of(run):
    return run.summary["targets"]["y"]["features"]


@pytest.mark.parametrize(
    "counter",
    [
        {"rownames": np.arange(1, 121)},
        {"Unnamed: 0": np.cumsum(np.arange(120) % 7 + 1)},
        {"S no": np.roll(np.arange(1001, 1121), 2)},
        {"visit_id": np.arange(120) // 2},
    ],
    ids=lambda counter: next(iter(counter)),
)
def test_a_counter_in_a_nearly_sorted_table_is_no_feature(counter):
    noise = TABLE.assign(x=TABLE.x[::-1].to_numpy()).drop(columns="sex")
    table = pd.concat([noise[2:].sort_values("y"), noise[:2]]).assign(**counter)
    run = myocast.train(quick_study(table))
    assert scores(run)["R2"] < 0.1
    assert f"unless named under [features]: {next(iter(counter))}." in " ".join(run.summary["answer"])
    assert scores(myocast.train(quick_study(table, features=list(counter))))["R2"] > 0.6


def test_numbers_with_one_unit_are_numbers_and_labels_stay_categories():
    labels = {
        "line": ["1st", "2nd", "3rd"] * 40,
        "band": ["<65", ">=65"] * 60,
        "date": pd.date_range("2020", periods=120),
    }
    table = TABLE.assign(x=[f"{70 + 10 * x:.1f} kg" for x in TABLE.x], **labels)
    run = myocast.train(quick_study(table.assign(date=table.date.dt.strftime("%d %b %Y"))))
    assert features_of(run) == ["band", "EF [%]", "line", "sex", "x"]
    new = table[:2].assign(x=["55.55kg", "85.55"], sex="female")
    assert myocast.predict(run, new).y.to_list() == pytest.approx([21.3, 39.3], abs=1.5)
    with pytest.raises(myocast.InputError, match="'150 lb' is not a number"):
        myocast.predict(run, new.assign(x="150 lb"))


def test_a_flag_that_only_some_of_one_class_have_is_no_leak():
    ill = TABLE.y > 32
    table = TABLE.assign(y=ill, treated=ill & (TABLE.index % 4 == 0))
    assert "treated" in features_of(myocast.train(quick_study(table, task="classification")))


def test_classes_that_look_like_formulas_or_bounds_come_back_whole():
    table = TABLE.assign(y=np.array(["+", "<5", "5-9"])[np.digitize(TABLE.y, [28, 34])])
    assert set(myocast.train(quick_study(table, task="classification")).table("predictions").observed) == set(table.y)


def test_a_studys_marks_for_missing_hold_for_new_patients_too():
    run = myocast.train(quick_study(TABLE.assign(x=TABLE.x.mask(TABLE.index % 10 == 0, 999)), missing=[999]))
    assert scores(run)["R2"] > 0.7
    assert myocast.predict(run, TABLE[:1].assign(x=999)).equals(myocast.predict(run, TABLE[:1].assign(x=np.nan)))


def sick_lack_an_echo(kind, seed):
    rng = np.random.default_rng(seed)
    sick = rng.random(300) < 0.45
    table = pd.DataFrame({"age": rng.normal(60, 10, 300), "y": np.where(sick, 32, 15) + rng.normal(0, 3, 300)})
    for name in "abc":
        echo = pd.Series(rng.normal(size=300) if kind == "numbers" else rng.choice(["mild", "severe", "none"], 300))
        table[name] = echo.mask(rng.random(300) < np.where(sick, 0.85, 0.05))
    return table


@pytest.mark.parametrize("kind", ["numbers", "categories"])
@pytest.mark.parametrize("use", ["auto", "gbdt", "random-forest"])
def test_a_gap_drives_the_prediction_only_when_that_is_asked_for(use, kind):
    whole = sick_lack_an_echo(kind, 9).dropna()
    blank = whole.assign(a=np.nan, b=np.nan, c=np.nan)

    def effect(seed=0, **keys):
        run = myocast.train(quick_study(sick_lack_an_echo(kind, seed), {"folds": 2}, predictor={"use": use}, **keys))
        return run, (myocast.predict(run, blank).y - myocast.predict(run, whole).y).mean()

    (*_, run), changes = zip(*map(effect, range(3)), strict=True)  # one forest's noise at one point is about 2
    assert abs(np.mean(changes)) < 3
    assert scores(run)["R2"] < 0.15
    assert myocast.predict(run, blank).unfamiliar.all()
    assert "Who lacks a, b, c goes with y" in " ".join(run.summary["answer"])
    assert effect(learn_from_missing=["a", "b", "c"])[1] > 12


def test_hiding_who_was_measured_does_not_dilute_what_was_measured():
    table = cohort(600)
    gaps = np.random.default_rng(1).random(600) < np.where(table.sex == "male", 0.8, 0.1)
    run = myocast.train(quick_study(table.assign(x=table.x.mask(gaps))))
    assert "Who lacks x" in " ".join(run.summary["answer"])
    assert np.polyfit(table.x, myocast.predict(run, table).y, 1)[0] == pytest.approx(6, rel=0.1)


def test_the_table_of_patients_counts_gaps_in_the_analysed_rows(monkeypatch):
    pages, sections = [], training.sections
    monkeypatch.setattr(training, "sections", lambda cohort: pages.append(sections(cohort)) or pages[0])
    unscored = TABLE.index < 30
    myocast.train(quick_study(TABLE.assign(y=TABLE.y.mask(unscored), x=TABLE.x.mask(TABLE.index < 33))))
    described = next(section for section in pages[0] if section.title == "The cohort").blocks[-1]
    assert described.set_index("feature").missing["x: mean (SD)"] == 3


def test_too_many_features_are_refused():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2002))).add_prefix("f").rename(columns={"f0": "y"})
    with pytest.raises(myocast.InputError, match="2,001 features, and at most 2,000"):
        myocast.train(quick_study(wide))
