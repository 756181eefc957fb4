"""No finished work, input or file of the user's is lost, and no patient data is left behind."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from attrs import frozen

import myocast
from helpers import QUICK, TESTS, cli, cohort, observed, quick_study, study_of
from myocast.contracts import Explainer, Picture, Section, Simulator
from myocast.options import option
from myocast.runs import folders as runs
from myocast_plugins.calibration.emulators.gp import GaussianProcesses

SMC = {"use": "smc", "draws": 16, "particles": 64}


def study(target="model.py:run", mean=0.5, calibrator=SMC):
    Path("model.py").write_text("def run(table):\n    return {'y': table.a, 'y@5': 2 * table.a}\n")
    return study_of(target, {"a": [0, 1]}, observed(y=(mean, 0.1)), calibrator)


def contents(folder):
    return {
        path: path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and ".replacement" not in path.parts
    }


def interrupted(table):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"target": "model.py:rnu"}, myocast.InputError),
        ({"target": interrupted}, KeyboardInterrupt),
        ({"mean": 50, "calibrator": QUICK | {"waves": 0}}, myocast.NoResult),
    ],
    ids=["typo", "interrupted", "no result"],
)
def test_a_run_stays_until_its_replacement_is_done(changes, error):
    myocast.calibrate(study(), "run")
    before = contents("run")
    with pytest.raises(error):
        myocast.calibrate(study(**changes), "run", overwrite=True)
    assert contents("run") == before
    assert myocast.calibrate(study(mean=0.8), "run", overwrite=True).draws().a.mean() > 0.7
    assert not [path for path in Path("run").iterdir() if path.name.startswith(".") and path.name != runs.LOCK]


def test_a_forecast_stays_until_its_replacement_is_done():
    run = myocast.calibrate(study())
    myocast.forecast(run, [5], out="forecast", trust=True)
    before = contents("forecast")
    with pytest.raises(myocast.InputError, match="no output for day 6"):
        myocast.forecast(run, [6], out="forecast", trust=True, overwrite=True)
    assert contents("forecast") == before


@pytest.mark.parametrize("moves", [0, 2])
def test_a_replacement_that_is_killed_while_it_moves_in_is_completed(moves, monkeypatch):
    myocast.calibrate(study(), "run")
    left, move = iter(range(moves)), runs._move
    with monkeypatch.context() as patch:
        patch.setattr(runs, "_move", lambda *paths: move(*paths) if next(left, None) is not None else interrupted(None))
        with pytest.raises(KeyboardInterrupt):
            myocast.calibrate(study(mean=0.8), "run", overwrite=True)
    run = myocast.load("run")
    assert run.draws().equals(myocast.calibrate(study(mean=0.8)).draws())
    assert all((run.folder / name).exists() for name in run.summary["holds"])


@pytest.mark.parametrize("saved_format", [1, 2])
def test_overwriting_keeps_the_users_files_wherever_they_are(saved_format):
    if saved_format == 1:
        subprocess.run(["cp", "-r", TESTS / "format-1" / "model", "run"], check=True)
    else:
        myocast.train(quick_study(cohort(), predictor={}), "run")
    mine = [Path("run", name) for name in ("model/notes.txt", "model/0/notes.txt", "shap.csv")]
    for path in mine:
        path.write_text("mine")
    run = myocast.train(quick_study(cohort(), explainer={}), "run", overwrite=True)
    assert [path.read_text() for path in [*mine[:2], Path("run/shap (yours).csv")]] == ["mine"] * 3
    assert not Path("run/model/0/linear").exists()
    assert len(myocast.predict(run, cohort())) == run.table("shap").row.nunique() == 120


def test_a_result_replaces_no_input_and_no_part_of_a_run():
    Path("my.toml").write_text('base = "canine"')
    os.link("my.toml", "linked.toml")
    cohort().to_csv("cohort.csv", index=False)
    myocast.train(quick_study("cohort.csv"), "run")
    study()
    before = contents(".")
    for arguments, message in {
        "simulate --preset my.toml --out my.toml": "named twice",
        "simulate --preset my.toml --traces linked.toml": "named twice",
        "simulate --use function --option target=model.py:run --set a=1 --out model.py": "named twice",
        "predict run cohort.csv --out run/model/model.json": "part of the run",
        "generate cohort.csv --rows 3 --out run/summary.json": "part of the run",
        "features cohort.csv --use twin --report run/report.html": "part of the run",
        "features cohort.csv --use twin --out twins.csv --plot twins.gif": "must end in",
        "simulate --out cohort.csv/out.csv": "not a folder",
    }.items():
        assert message in cli(*arguments.split(), status=2).stderr
    again = quick_study("run/predictions.csv", targets=["observed"], features=["predicted"])
    with pytest.raises(myocast.InputError, match="is an input"):
        myocast.train(again, "run", overwrite=True)
    assert contents(".") == before


def test_a_temporary_run_goes_with_its_last_user_or_at_exit():
    report = myocast.train(quick_study(cohort())).report
    gc.collect()
    assert report.exists()
    name = str(report.parent)
    del report
    gc.collect()
    assert not Path(name).exists()

    Path("scratch").mkdir()
    script = "import myocast, helpers; run = myocast.train(helpers.quick_study(helpers.cohort())); print(run.folder)"
    environment = {"TMPDIR": str(Path("scratch").absolute()), "PYTHONPATH": f"{TESTS}:{TESTS.parent / 'benchmarks'}"}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | environment, capture_output=True, check=True)
    assert b"scratch" in done.stdout
    assert not list(Path("scratch").iterdir())


@frozen
class Unpresentable(Simulator):
    fault: str = option("draw", help="where it raises")

    def simulate(self, table, outputs):
        return pd.DataFrame({"y": table.a, "y@5": 2 * table.a})

    def sections(self, table, days):
        return [Section("Mine", [Picture(lambda figure: 1 / 0, "mine")])] if self.fault == "draw" else 1 / 0

    def caveats(self, table, days, calibrated):
        return 1 / 0


@pytest.mark.parametrize("fault", ["draw", "sections"])
def test_a_plugins_fault_in_a_report_costs_no_result(fault, isolated_registry):
    myocast.register("unpresentable", Unpresentable)
    run = myocast.calibrate(study() | {"simulator": {"use": "unpresentable", "fault": fault}})
    for finished in run, myocast.forecast(run, [5]):
        assert finished.summary["status"] == "done"
        assert "is missing because it raised ZeroDivisionError" in finished.report.read_text()


@frozen
class Speechless(Explainer):
    def contributions(self, predict, rows, background, rng):
        return 1 / 0


def test_an_explainers_fault_costs_no_model(isolated_registry):
    myocast.register("speechless", Speechless)
    run = myocast.train(quick_study(cohort(), explainer={"use": "speechless"}))
    assert "the explainer failed" in run.summary["answer"][-1]
    assert len(myocast.predict(run, cohort())) == 120


@frozen
class Tuned(GaussianProcesses):
    settings: str = option("", help="a file", file=True)


def test_the_files_of_every_component_are_copied(isolated_registry):
    myocast.register("tuned", Tuned)
    Path("settings.txt").write_text("mine")
    run = myocast.calibrate(study() | {"emulator": {"use": "tuned", "settings": "settings.txt"}})
    assert (run.folder / run.summary["study"]["emulator"]["settings"]).read_text() == "mine"
