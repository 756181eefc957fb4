"""What several test files share."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from hearts import in_tolerances

TESTS = Path(__file__).parent
EXPECTED = TESTS / "expected"
DATA = TESTS.parent.parent / "shared" / "data"
MONARCH = DATA / "monarch"
needs_real_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real cohorts are not here")
needs_monarch_files = pytest.mark.skipif(not MONARCH.is_dir(), reason="MONARCH's sample files are not here")
simulate_jones = partial(myocast.simulate, preset="jones-2024")
traces_jones = partial(myocast.traces, preset="jones-2024")
QUICK = {"candidates": 2**14, "runs": 60, "cloud": 2048, "draws": 128}


def cli(*arguments, status=0, **options):
    done = subprocess.run(
        [sys.executable, "-m", "myocast", *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def observed(**outputs):
    return [{"output": name, "mean": mean, "sd": sd} for name, (mean, sd) in outputs.items()]


def study_of(function, vary, observations, calibrator=None, **stage):
    return {
        "seed": 1,
        "simulator": {"use": "function", "target": function},
        "calibrator": QUICK if calibrator is None else calibrator,
        "stage": [{"name": "fit", "vary": vary, "observations": observations, **stage}],
    }


def assert_accurate(result, expected):
    errors = in_tolerances(result, expected)
    assert (errors <= 1).all(axis=1).mean() >= 0.97, errors.max()
    assert errors[[name for name in errors if "ED" not in name]].max().max() <= 4
    # A valve that barely reopens moves end diastole. The pressure then jumps, and the volume moves a little.
    for name in errors.filter(regex="^LVEDV"):
        reopened = errors.get(name.replace("LVEDV", "LVEDP"), pd.Series(0, errors.index)) > 1
        assert not (errors[name] > np.where(reopened, 8, 4)).any()


def cohort(rows=120, seed=0):
    """`y` is 30 + 6 x + 4 if male, with noise of SD 2."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=rows), "EF [%]": rng.normal(60, 8, rows)})
    table["sex"] = rng.choice(["female", "male"], rows)
    return table.assign(y=30 + 6 * table.x + 4 * (table.sex == "male") + rng.normal(0, 2, rows))


def quick_study(data, evaluation=None, **keys):
    quick = {"folds": 4, "inner_folds": 3, "trials": 1} | (evaluation or {})
    return {"data": data, "targets": ["y"], "predictor": {"use": "linear"}, "evaluation": quick} | keys


def scores(run, target="y"):
    return run.summary["targets"][target]["scores"]
