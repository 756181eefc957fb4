import json
import os
import shutil
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import TESTS, cli, cohort, scores
from myocast import Component, hookimpl, hookspec, options
from myocast.components import registry

STUDY = """
[simulator]
use = "tank"
floor = 1
[emulator]
use = "plane"
[[stage]]
name = "draining"
observations = [{output = "level", mean = 11, sd = 0.5}, {output = "level", day = 10, mean = 4.68, sd = 0.2}]
vary = { start = [5, 15], rate = [0.01, 0.3] }
"""
LOG_STUDY = """
data = "cohort.csv"
targets = ["y"]
task = "log-regression"
predictor = { use = "linear" }
evaluation = { folds = 3, inner_folds = 2, trials = 1 }
"""


def pip_installed(source, site):
    """The environment in which the pack is found."""
    install = ["install", "--quiet", "--no-build-isolation", "--no-index", "--no-deps", "--target", site, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))}


@pytest.fixture(scope="module")
def with_pack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pack")
    return pip_installed(shutil.copytree(TESTS / "packs" / "tank", folder / "source"), folder / "site")


def test_the_example_pack_installs_passes_its_tests_and_is_chosen_by_studies(monkeypatch):
    cli("example", "plugin-pack", "pack")
    environment = pip_installed(Path("pack").absolute(), Path("site").absolute())
    monkeypatch.chdir("pack")
    subprocess.run([sys.executable, "-m", "pytest", "-q"], env=environment, check=True)
    for line in Path("README.md").read_text().splitlines():
        if line.startswith("myocast "):
            cli(*line.split()[1:], env=environment)
    assert myocast.load("calibration").draws().systolic.mean() == pytest.approx(120, abs=3)
    assert pd.read_csv("pulse.csv").pulse.mean() == pytest.approx(45, abs=5)
    assert "Pulse pressure" in Path("calibration/report.html").read_text()
    assert myocast.load("model").summary["targets"]["systolic"]["scores"]["R2"] > 0.7


def test_a_packs_simulator_is_listed_and_simulates(with_pack):
    assert "tank-pack" in cli("plugins", env=with_pack).stdout
    assert "the level of the outlet" in cli("plugins", "tank", env=with_pack).stdout
    request = "--use tank --option floor=1 --set start=10 --set rate=0.1 --days 10 --out out.csv"
    cli("simulate", *request.split(), env=with_pack)
    assert pd.read_csv("out.csv")["level@10"][0] == pytest.approx(1 + 10 / np.e)


@pytest.mark.parametrize("calibrator", ["rejection", "history-matching"])
def test_a_pack_calibrates_and_forecasts_with_its_own_sections(with_pack, calibrator):
    Path("study.toml").write_text(STUDY)
    cli("calibrate", "study.toml", "--out", "run", "--option", f"calibrator.use={calibrator}", env=with_pack)
    report = Path("run/report.html").read_text()
    assert "About the tank" in report
    assert ("Rejection &lt;b&gt;in brief" in report) == (calibrator == "rejection")
    assert json.loads(Path("run/summary.json").read_text())["versions"]["tank-pack"] == "1.0"

    asked = ["--days", "20", "--chance", "level@20 < 2.35", "--scenario", "plugged:rate=0"]
    cli("forecast", "run", *asked, "--out", "forecast", env=with_pack)
    rows = pd.read_csv("forecast/forecast.csv")
    assert rows["level@20"].to_numpy() == pytest.approx(1 + rows.start * np.exp(-20 * rows.rate))
    unchanged, plugged = pd.read_csv("forecast/chances.csv").probability
    assert 0.3 < unchanged < 0.7
    assert plugged == 0
    assert "About the tank" in Path("forecast/report.html").read_text()


def test_a_pack_adds_a_command(with_pack):
    assert "Drain a tank" in cli("--help", env=with_pack).stdout
    assert "3.68 m are left." in cli("drain-tank", "0.1", "--out", "run", env=with_pack).stdout
    script = "import myocast; print(myocast.drain_tank(0.2).summary['answer'])"
    assert "1.35 m" in subprocess.check_output([sys.executable, "-c", script], env=with_pack, text=True)


def test_a_pack_adds_a_likelihood(with_pack):
    Path("study.toml").write_text(STUDY)
    options = ["--option", "calibrator.use=smc", "--option", "calibrator.likelihood=dipstick"]
    cli("calibrate", "study.toml", "--out", "run", *options, "--no-report", env=with_pack)
    assert myocast.load("run").draws().level.mean() == pytest.approx(10.5, abs=0.15)
    assert not Path("run/report.html").exists()


def test_a_pack_adds_a_task_and_a_section_to_a_built_in_report(with_pack):
    table = cohort()
    table.assign(y=np.exp(table.x + np.random.default_rng(1).normal(0, 0.05, len(table)))).to_csv(
        "cohort.csv", index=False
    )
    Path("study.toml").write_text(LOG_STUDY)
    cli("train", "study.toml", "--out", "run", env=with_pack)
    assert scores(myocast.load("run"))["MAPE"] < 0.1
    assert "This model has predictions.csv" in Path("run/report.html").read_text()
    cli("predict", "run", "cohort.csv", "--out", "predicted.csv", env=with_pack)
    assert np.log(pd.read_csv("predicted.csv").y).to_numpy() == pytest.approx(table.x, abs=0.3)


def test_the_core_lists_and_runs_a_pack_without_the_built_in_ones(with_pack):
    """This folder comes first on the path. Its myocast has no entry points, and the other packages do not import."""
    Path("myocast-0.dist-info").mkdir()
    Path("myocast-0.dist-info/METADATA").write_text("Name: myocast\nVersion: 0\nSummary: The core alone\n")
    for package in "myocast_plugins", "myocast_kernels":
        Path(f"{package}.py").write_text("raise ImportError('absent')")
    listing = cli("plugins", env=with_pack)
    assert {line.split()[2] for line in listing.stdout.splitlines()[1:]} == {"tank-pack"}
    assert listing.stderr == ""
    assert "the first level" in cli("plugins", "tank", env=with_pack).stdout
    assert "calibrate" not in cli("--help", env=with_pack).stdout
    assert "3.68 m are left." in cli("drain-tank", "0.1", "--out", "run", "--no-report", env=with_pack).stdout
    cli("report", "run", env=with_pack)
    assert "This draining has levels.csv" in Path("run/report.html").read_text()


@pytest.mark.parametrize("arguments", [["--help"], ["plugins"], ["example"], ["calibrate", "--help"]])
def test_listing_imports_no_back_end(arguments):
    imported = cli(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    modules = {line.split("|")[-1].strip() for line in imported.splitlines()}
    assert "myocast.cli" in modules
    assert not modules & {"numpy", "pandas", "torch", "scipy", "matplotlib", "myocast_kernels"}


def pack(**hooks):
    return types.SimpleNamespace(**{name: hookimpl(function) for name, function in hooks.items()})


def test_a_broken_pack_is_reported_and_the_rest_work():
    for name, code in {
        "crashing": "1 / 0",
        "later": "MYOCAST_CONTRACT = 2",
        "exiting": "raise SystemExit(3)",
        "greedy": "import myocast\n@myocast.hookimpl\ndef myocast_emulators(): return [myocast.Component('gp', 'a:B')]",
        "misspelt": "import myocast\n@myocast.hookimpl\ndef myocast_simulator(): ...",
    }.items():
        Path(f"{name}-1.dist-info").mkdir()
        Path(f"{name}-1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        Path(f"{name}-1.dist-info/entry_points.txt").write_text(f"[myocast]\n{name} = {name}\n")
        Path(f"{name}.py").write_text(code)
    listing = cli("plugins")
    assert "triseg" in listing.stdout
    assert "crashing is broken: ZeroDivisionError" in listing.stderr
    assert "misspelt is broken" in listing.stderr
    assert "later is broken: InputError: it is written for contract 2" in listing.stderr
    assert "exiting is broken" in listing.stderr
    assert "'greedy:gp'" in listing.stderr or "'myocast:gp'" in listing.stderr
    cli("simulate")


def test_a_clash_of_names_is_an_error_that_the_package_resolves():
    clashing = registry.Registry()
    clashing.add_installed()
    clashing.add(pack(myocast_simulators=lambda: [Component("triseg", "no_such_module:Heart")]), "other")
    with pytest.raises(myocast.InputError, match=r"'myocast:triseg' .* or 'other:triseg'"):
        clashing.load("triseg", "simulator")
    assert clashing.load("myocast:triseg", "simulator").__name__ == "TriSeg"
    with pytest.raises(myocast.InputError, match="of other does not load"):
        clashing.load("other:triseg", "simulator")


def test_every_hook_is_documented_and_has_a_built_in():
    docs = (TESTS.parent / "docs" / "plugins.md").read_text()
    for kind in registry.KINDS:
        assert getattr(hookspec, f"myocast_{kind}s").__name__ in docs
        assert any(entry.kind == kind for entry in registry.installed().entries)


def test_every_listed_name_is_described_and_every_option_has_help():
    for name in myocast.plugins().name:
        assert (myocast.plugins(name).query("kind == 'option'").meaning != "").all()
    assert "overwrite" in cli("plugins", "train").stdout


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (int | str | None, "a whole number or a string"),
        (dict[str, tuple[float, float]], "a table of lists of 2 numbers"),
        (dict[str, list[str]] | list[str], "a table of lists of strings, or a list of strings"),
        (dict[str, list[str | list[str]]], "a table of lists"),
    ],
)
def test_an_options_type_is_put_in_plain_words(kind, words):
    assert options.describe(kind) == words
