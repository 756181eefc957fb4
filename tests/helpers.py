"""What several test files share."""

import subprocess
import sys
from pathlib import Path

import pytest

from hearts import in_tolerances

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


def assert_accurate(result, expected):
    errors = in_tolerances(result, expected)
    assert (errors <= 1).all(axis=1).mean() >= 0.97, errors.max()
    assert errors[[name for name in errors if "ED" not in name]].max().max() <= 4
