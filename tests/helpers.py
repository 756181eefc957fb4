"""What several test files share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

TESTS = Path(__file__).parent
EXPECTED = TESTS / "expected"
MONARCH = TESTS.parent.parent / "shared" / "data" / "monarch"
needs_monarch_files = pytest.mark.skipif(not MONARCH.is_dir(), reason="MONARCH's sample files are not here")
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


def in_tolerances(result, expected):
    """Each error over its tolerance in docs/heart-model.md."""
    errors = {}
    for column, values in expected.items():
        name, _, day = column.partition("@")
        size = values.abs()
        if name.endswith("V"):
            tolerance = np.maximum(0.005 * size, 0.2)
        elif name == "LVEDP":
            tolerance = np.maximum(0.02 * size, 0.3)
        elif name.endswith("P"):
            tolerance = np.maximum(0.005 * size, 0.1)
        else:
            tolerance = 0.005 if name.endswith("F") else 0.005 * size
        errors[column] = (result[column] - values).abs() / (tolerance * (1 if day in ("", "0") else 2))
    return pd.DataFrame(errors)


def assert_accurate(result, expected):
    errors = in_tolerances(result, expected)
    assert (errors <= 1).all(axis=1).mean() >= 0.97, errors.max()
    assert errors[[name for name in errors if "ED" not in name]].max().max() <= 4


def random_hearts(count, seed):
    """From the ranges of expected/beats-inputs.csv."""
    rng = np.random.default_rng(seed)
    ranges = {"hr": (55, 150), "sf_act": (0.05, 0.2), "am_ref_lfw": (4000, 10000), "vw_lfw": (40000, 70000)}
    ranges |= {"sbv": (300, 1500), "ras": (0.3, 8)}
    hearts = pd.DataFrame({name: rng.uniform(*bounds, count) for name, bounds in ranges.items()})
    leak = np.where(rng.random(count) < 0.5, np.inf, 0.05 * 40 ** rng.random(count))
    return hearts.assign(c3=5e-5 * 100 ** rng.random(count), rmvb=leak)


def random_courses(count, seed):
    """From the ranges of expected/growth-inputs.csv."""
    rng = np.random.default_rng(seed)
    ranges = {"hr": (70, 110), "sf_act": (0.1, 0.2), "am_ref_lfw": (5000, 7000), "vw_lfw": (40000, 60000)}
    ranges |= {"sbv": (700, 1300), "ras": (1, 2.5), "rmvb@0": (0.2, 1)}
    hearts = pd.DataFrame({name: rng.uniform(*bounds, count) for name, bounds in ranges.items()})
    return hearts.assign(tau_f_plus=0.1 * 500 ** rng.random(count), tau_r_minus=0.1 * 500 ** rng.random(count))
