"""Tables and studies with faults get a message that names the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import cli, cohort, quick_study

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
