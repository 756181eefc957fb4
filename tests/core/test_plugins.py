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
from helpers import TESTS, cli
from myocast import Component, hookimpl, hookspec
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


def pip_installed(source, site):
    """The environment in which the pack is found."""
    install = ["install", "--quiet", "--no-build-isolation", "--no-index", "--no-deps", "--target", site, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    return os.environ | {"PYTHONPATH": str(site)}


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


def test_every_option_has_help():
    for name in myocast.plugins().name:
        assert (myocast.plugins(name).query("kind == 'option'").meaning != "").all()
