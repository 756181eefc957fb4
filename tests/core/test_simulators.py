import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from attrs import frozen

import myocast
from helpers import EXPECTED, cli, observed, study_of
from myocast import names
from myocast.contracts import Quantity, Simulator
from timing import heed_ctrl_c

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
        (lambda table: {"y": np.mean(table.x)}, {}, "one value of 'y' for a whole table"),
        (lambda table: table.assign(y=table.x.iloc[0]), {}, "one value of 'y' for a whole table"),
        (lambda table: {"y": table.x}, {"days": [30]}, "no output for day 30"),
        (lambda table: {"y": table.x, "y@9": table.x}, {"set": {"x@5": 2}}, "does not read x@5"),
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
        "cavity"
        in cli(
            "simulate",
            "--preset=jones-2024",
            *(f"--set={name}={value}" for name, value in impossible.items()),
            status=1,
        ).stderr
    )


def test_a_true_constant_and_a_function_of_one_row_are_kept():
    assert run(lambda table: {"y": table.x, "k": 5}).k.to_list() == [5] * 10
    assert run(lambda table: {"y": np.mean(table.x)}, batch=1).y.equals(TABLE.x)


@frozen
class Tank(Simulator):
    """It reads `rate@5` only if it is attentive."""

    attentive: bool = False

    def parameters(self):
        return {"rate": Quantity(low=0)}

    def outputs(self):
        return {"level": Quantity()}

    def simulate(self, table, outputs):
        later = table.get("rate@5", table.rate) if self.attentive else table.rate
        days = {name: names.split(name)[1] or 0 for name in outputs}
        return pd.DataFrame({n: 10 - table.rate * min(day, 5) - later * max(day - 5, 0) for n, day in days.items()})


def test_a_dated_parameter_is_refused_wherever_the_simulator_does_not_read_it(isolated_registry):
    myocast.register("tank", Tank)
    table, study = {"rate": 0.1, "rate@5": [0, 1]}, study_of(None, {"rate": [0, 1]}, observed(**{"level@4": (8, 1)}))
    study |= {"simulator": {"use": "tank"}, "calibrator": {"use": "smc", "particles": 64, "draws": 8}}
    assert myocast.simulate(table, use="tank", attentive=True, days=[10])["level@10"].to_list() == [9.5, 4.5]
    for attempt in (
        lambda: myocast.simulate(table, use="tank"),
        lambda: myocast.calibrate(study, options={"stage.fit.vary.rate@5": [0, 1]}),
        lambda: myocast.forecast(myocast.calibrate(study), [10], scenario="plug:rate@5=0"),
    ):
        with pytest.raises(myocast.InputError, match="does not read rate@5"):
            attempt()


def test_a_whole_number_that_is_set_stays_whole():
    assert run(lambda table: {"y": table.x + len(range(table.beats.iloc[0]))}, set={"beats": 3}).y["a"] == 3
    program = "import json, sys; print(json.dumps({'y': int(sys.argv[1]) + len(range(json.load(sys.stdin)['beats']))}))"
    result = myocast.simulate(use="command", command=[sys.executable, "-c", program, "{beats}"], set={"beats": 3})
    assert result.y[0] == 6


def shell(script, table=None, **more):
    return myocast.simulate(table, use="command", command=["sh", "-c", script, "sh", "{x}"], **more)


@pytest.mark.parametrize("outputs", [None, ["y"]])
@pytest.mark.parametrize("answer", ['{ "y": "diverged" }', '{ "y": [1, 2] }', '{ "y": null }', "{ }"])
def test_one_rows_odd_answer_fails_that_row(answer, outputs):
    script = f"""if [ $1 = 0.0 ]; then echo '{answer}'; else echo '{{ "y": 1 }}'; fi"""
    result = shell(script, TABLE, outputs=outputs)
    assert result.status["a"].startswith("missing output: y")
    assert (result.y[1:] == 1).all()


def test_only_the_end_of_a_solvers_log_is_read():
    sparse_terabyte = f'{sys.executable} -c "import os; os.lseek(1, 10**12, 0)"'
    assert shell(f"""{sparse_terabyte}; printf '\\n{{ "y": 1 }}\\n\\n'""", set={"x": 0}).y[0] == 1


@pytest.mark.parametrize("stop", ["timeout", signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_solver_outlives_its_run(stop):
    pids = Path("pids").absolute()
    Path("solver.sh").write_text(f"(sleep 60 & echo $! >> {pids})\nsleep 60 & echo $! >> {pids}\nwait\n")
    Path("in.csv").write_text("x\n1\n2\n")
    options = ['--option=command=["sh", "solver.sh"]', f"--option=timeout={1 if stop == 'timeout' else 100}"]
    command = [sys.executable, "-m", "myocast", "simulate", "--use=command", "--table=in.csv", "--jobs=2", *options]
    process = subprocess.Popen(command, preexec_fn=heed_ctrl_c)
    while process.poll() is None and not (pids.exists() and len(pids.read_text().split()) == 4):
        time.sleep(0.02)
    if stop != "timeout":
        process.send_signal(stop)
    process.wait(30)

    def alive():
        found = [p for p in psutil.process_iter(["status"]) if str(p.pid) in pids.read_text().split()]
        return [p for p in found if p.info["status"] != psutil.STATUS_ZOMBIE]

    deadline = time.monotonic() + 10
    while alive() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(pids.read_text().split()) == 4
    assert not alive()
