"""Budgets, killed runs, and a real Dask cluster."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import QUICK, cli, cohort, observed, quick_study, study_of
from timing import heed_ctrl_c

MODEL = """
import os, pathlib, signal

def run(table):
    log = pathlib.Path(os.environ["CALLS"])
    with log.open("a") as file:
        file.writelines(f"{os.getpid()} {row}\\n" for row in table.values.tolist())
    fuse = log.with_name("fuse")
    if fuse.exists() and len(log.read_text().splitlines()) >= int(fuse.read_text() or 10**9):
        fuse.unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return {"y": table.a**2 + table.b, "z": table.a * table.get("c", 1)}
"""
STUDY = """
seed = 3
[simulator]
use = "function"
target = "model.py:run"
batch = 50
[calibrator]
{options}
[[stage]]
name = "first"
observations = [{{output = "y", mean = 0.6, sd = 0.02}}]
vary = {{ a = [0, 1], b = [0, 1] }}
[[stage]]
name = "second"
observations = [{{output = "z", mean = 0.3, sd = 0.03}}]
vary = {{ c = [0, 1] }}
"""
CALIBRATORS = {"history-matching": QUICK, "smc": {"use": "smc", "particles": 256, "draws": 64}}


def prepare(calibrator, monkeypatch):
    monkeypatch.setenv("CALLS", str(Path("calls").absolute()))
    Path("model.py").write_text(MODEL)
    options = "\n".join(f"{key} = {json.dumps(value)}" for key, value in CALIBRATORS[calibrator].items())
    Path("study.toml").write_text(STUDY.format(options=options))
    alone = myocast.calibrate("study.toml", "alone")
    return alone, len(take_calls())


def take_calls():
    calls = [line.split(" ", 1) for line in Path("calls").read_text().splitlines()]
    Path("calls").unlink()
    return calls


@pytest.mark.parametrize("calibrator", CALIBRATORS)
def test_a_killed_run_resumes_to_the_same_draws_without_repeating_work(calibrator, monkeypatch):
    alone, total = prepare(calibrator, monkeypatch)
    for moment in 100, int(0.7 * total):
        Path("fuse").write_text(str(moment))
        cli("calibrate", "study.toml", "--out", "run", status=-signal.SIGKILL)
    with pytest.raises(myocast.InputError, match="unfinished run with other settings"):
        myocast.calibrate("study.toml", "run", seed=4)
    resumed = myocast.calibrate("study.toml", "run", jobs=1)
    assert resumed.draws().equals(alone.draws())
    assert resumed.summary["stages"] == alone.summary["stages"]
    # Each kill loses the batch that it interrupts, and each resumption runs 3% of the stored rows again.
    assert total <= len(take_calls()) <= 1.03 * total + 2 * 50
    assert resumed.summary["answer"][-1].startswith("Resumed with")


def test_a_cluster_that_loses_a_worker_gives_the_same_draws(monkeypatch):
    alone, total = prepare("history-matching", monkeypatch)
    Path("fuse").write_text(str(total // 3))
    dask = [sys.executable, "-m", "dask"]
    shared = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "at.json",
    ]
    commands = [
        [*dask, "scheduler", "--port", "0", *shared],
        *[[*dask, "worker", "--no-nanny", "--nthreads", "1", *shared]] * 2,
    ]
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        from distributed import Client

        with Client(scheduler_file="at.json", timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        cli("calibrate", "study.toml", "--out", "run", "--scheduler", address)
        assert sorted(process.poll() or 0 for process in processes[1:]) == [-signal.SIGKILL, 0]
        hearts = {"ras": np.linspace(0.8, 2, 50)}
        assert myocast.simulate(hearts, days=[5], scheduler=address).equals(myocast.simulate(hearts, days=[5]))
        patients = pd.DataFrame({"LVEDV": [120, 200], "LVESV": [45, 120]})
        assert myocast.features(patients, "twin", scheduler=address).equals(myocast.features(patients, "twin"))
        there, here = (myocast.train(quick_study(cohort(), predictor={}), scheduler=at) for at in (address, None))
        assert there.table("predictions").equals(here.table("predictions"))
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert myocast.load("run").draws().equals(alone.draws())
    assert set(Counter(int(pid) for pid, _ in take_calls())) == {process.pid for process in processes[1:]}


@pytest.mark.parametrize("calibrator", CALIBRATORS)
@pytest.mark.parametrize("budget", [40, 150])
def test_a_budget_is_respected_and_unverified_draws_are_marked(calibrator, budget):
    rows = []

    def counted(table):
        rows.append(len(table))
        return {"y": table.a**2 + table.b}

    options = CALIBRATORS[calibrator] | {"draws": 128}
    study = study_of(counted, {"a": [0, 1], "b": [0, 1]}, observed(y=(0.6, 0.02)), options, budget=budget)
    run = myocast.calibrate(study, "run")
    draws = run.draws()
    assert sum(rows) == run.summary["stages"][0]["simulations"] <= budget
    assert len(draws) == 128
    assert 0 < draws.verified.sum() < 128
    assert draws.y.notna().equals(draws.verified)
    assert (abs(draws.a**2 + draws.b - 0.6) <= (0.041 if calibrator == "history-matching" else 0.08)).all()
    assert "were not run on the simulator" in run.report.read_text()


def test_ctrl_c_stops_a_long_simulation_and_writes_nothing():
    Path("in.csv").write_text("rmvb@0\n" + "0.3\n" * 400_000)
    command = [sys.executable, "-m", "myocast", "simulate", "--table", "in.csv", "--days", "900", "--out", "out.csv"]
    reader, terminal = os.openpty()
    process = subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}, preexec_fn=heed_ctrl_c)
    os.close(terminal)
    shown, deadline = b"", time.monotonic() + 60
    while b"Simulating" not in shown and time.monotonic() < deadline:
        shown += os.read(reader, 1000)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    os.close(reader)
    assert b"Simulating" in shown
    assert [path.name for path in Path().iterdir()] == ["in.csv"]
