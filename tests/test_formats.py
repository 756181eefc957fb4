"""Run folders of format 1, as the first release wrote them, open whole.

Never write these fixtures again. Their reports have had their figures cut out, to keep them small.
"""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import myocast
from helpers import TESTS, cohort, quick_study
from myocast import runs

SAVED = TESTS / "format-1"
KINDS = ["calibration", "forecast", "sobol", "model", "progression", "shap"]


@pytest.mark.parametrize("name", KINDS)
def test_every_table_loads(name):
    run = myocast.load(SAVED / name)
    assert (run.summary["format"], run.summary["status"]) == (1, "done")
    tables = [held.removesuffix(".csv") for held in run.summary["holds"] if held.endswith(".csv")]
    assert tables
    for table in tables:
        assert run.table(table).shape == pd.read_csv(run.folder / f"{table}.csv").shape


def test_a_calibration_forecasts_as_it_did():
    before = myocast.load(SAVED / "forecast").table("forecast")
    now = myocast.forecast(SAVED / "calibration", [30], scenario="leak:rmvb@0=0.5").table("forecast")
    pd.testing.assert_frame_equal(now[before.columns], before, rtol=0.01, atol=0.05, check_dtype=False)


@pytest.mark.parametrize("name", ["model", "progression"])
def test_a_model_predicts_as_it_did(name):
    tables = {"events": SAVED / "events.csv"} if name == "progression" else None
    before = pd.read_csv(SAVED / f"{name}-predicted.csv", dtype={"id": str})
    now = myocast.predict(SAVED / name, SAVED / "patients.csv", tables=tables)
    numbers = before.select_dtypes("number").columns.drop(["t", "unfamiliar_reason"], errors="ignore")
    pd.testing.assert_frame_equal(now[numbers], before[numbers], check_dtype=False)
    assert now.unfamiliar.equals(before.unfamiliar)


def test_a_model_explains_as_it_did():
    before, now = myocast.load(SAVED / "shap"), myocast.explain(SAVED / "model", SAVED / "patients.csv")
    pd.testing.assert_frame_equal(now.table("shap"), before.table("shap"), atol=0.3)


def test_a_later_format_asks_for_an_upgrade():
    summary = shutil.copytree(SAVED / "model", Path("later")) / "summary.json"
    summary.write_text(json.dumps(json.loads(summary.read_text()) | {"format": 2}))
    with pytest.raises(myocast.InputError, match="Upgrade myocast"):
        myocast.load("later")


def test_a_training_run_holds_its_folder_and_once_killed_is_no_model():
    cohort(400).to_csv("cohort.csv", index=False)
    Path("study.toml").write_text('data = "cohort.csv"\ntargets = ["y"]\n[evaluation]\ntrials = 5000')
    process = subprocess.Popen([sys.executable, "-m", "myocast", "train", "study.toml", "--out", "run"])
    try:
        while process.poll() is None and not Path("run", runs.SUMMARY).exists():
            time.sleep(0.05)
        with pytest.raises(myocast.InputError, match="in use by another run"):
            myocast.train(quick_study("cohort.csv"), "run", overwrite=True)
    finally:
        process.kill()
        process.wait()
    with pytest.raises(myocast.InputError, match="not finished"):
        myocast.predict("run", "cohort.csv")
    myocast.train(quick_study("cohort.csv"), "run")
    with pytest.raises(myocast.InputError, match="a finished run"):
        myocast.train(quick_study("cohort.csv"), "run")
