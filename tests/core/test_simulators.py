import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import EXPECTED, cli

TABLE = pd.DataFrame({"x": np.arange(10.0)}, index=list("abcdefghij"))


def run(function, **more):
    return myocast.simulate(TABLE, use="function", target=function, **more)


def test_an_exception_or_a_nan_fails_its_row_only():
    def fragile(table):
        if (table.x == 3).any():
            raise ValueError("no threes")
        return pd.DataFrame({"y": np.where(table.x == 6, np.nan, 2 * table.x)})

    result = run(fragile)
    assert result.status[["d", "g"]].to_list() == ["error: ValueError: no threes", "missing output: y"]
    assert result.y.drop(["d", "g"]).equals(2 * TABLE.x.drop(["d", "g"]))


def test_rows_stay_aligned_when_a_function_sorts_or_edits_its_table():
    def untidy(table):
        table["y"] = table.pop("x") ** 2
        return table.sort_values("y", ascending=False)

    result = run(untidy)
    assert result.y.equals(TABLE.x**2)
    assert result.x.equals(TABLE.x)


@pytest.mark.parametrize(
    ("function", "more", "message"),
    [
        (lambda table: table[["x"]].head(3), {"jobs": 1}, "of 10 rows, one for each input, not 3 rows"),
        (lambda table: 5, {}, "not int"),
        (lambda table: {"y": table["xx"]}, {}, "unknown parameter 'xx'. Did you mean 'x'"),
        (lambda table: {"y": table.xx}, {}, "unknown parameter 'xx'"),
        (lambda table: {"level": table.x}, {"outputs": ["levle"]}, "unknown output 'levle'. Did you mean 'level'"),
        (lambda table: {"y": table.get("x2", 1)}, {"inputs": ["x2"]}, "unknown parameter 'x'. Did you mean 'x2'"),
        ("gone.py:run", {}, "cannot read gone.py"),
        ("math:sqr", {}, "Did you mean 'sqrt'"),
    ],
)
def test_a_function_that_does_not_fit_is_named(function, more, message):
    with pytest.raises(myocast.InputError, match=message):
        run(function, **more)


PROGRAM = """
import json, sys, time
x = json.load(sys.stdin)["x"]
print("working")
if x == 1: sys.exit("diverged")
if x == 2: time.sleep(60)
if x != 3: print(json.dumps({"y": float(sys.argv[1]) + 10, "words": len(sys.argv[2:])}))
"""


def test_a_command_runs_for_each_row_without_a_shell():
    Path("model.py").write_text(PROGRAM)
    command = [sys.executable, "model.py", "{x}", "a b; touch $HOME/x"]
    result = myocast.simulate(TABLE.head(5), use="command", command=command, timeout=2)
    assert result.y[["a", "e"]].to_list() == [10, 14]
    assert result.words["a"] == 1
    assert result.status["b"] == "error: exit status 1: diverged"
    assert result.status["c"] == "timed out: after 2 s"
    assert "not a JSON object" in result.status["d"]


def test_a_missing_program_is_bad_input():
    done = cli("simulate", "--use", "command", "--option", "command=no-such-program", "--set", "x=1", status=2)
    assert "'no-such-program' is not found" in done.stderr


def test_one_heart_that_fails_has_no_result():
    impossible = pd.read_csv(EXPECTED / "impossible-inputs.csv").iloc[0]
    assert (
        "cavity" in cli("simulate", *(f"--set={name}={value}" for name, value in impossible.items()), status=1).stderr
    )
