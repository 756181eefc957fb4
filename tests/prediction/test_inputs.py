"""Tables and studies with faults get a message that names the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import cli, cohort, quick_study, scores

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
        (TABLE.sort_values("y").assign(n=range(120)), {}, "'n' orders the patients"),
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
    assert scores(run)["sensitivity"] == pytest.approx((rows.predicted[grade > 0] >= 0.25).mean())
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
    assert call.to_dict() == dict.fromkeys(["AUC", "sensitivity", "specificity", "accuracy"], pytest.approx(1))


def test_a_failed_run_does_not_cost_the_model_that_it_was_to_replace():
    before = myocast.predict(myocast.train(quick_study(TABLE), "run"), TABLE)
    with pytest.raises(myocast.InputError):
        myocast.train(quick_study(TABLE), "run", overwrite=True, options={"predictor.params.alfa": 3})
    assert myocast.predict("run", TABLE).equals(before)


def test_new_patients_need_only_the_columns_that_were_selected():
    run = myocast.train(quick_study(TABLE, selector={"keep": 2}))
    assert myocast.predict(run, TABLE[["x", "sex"]]).equals(myocast.predict(run, TABLE))
