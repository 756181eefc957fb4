"""Curves as observations."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import DATA, needs_real_data
from myocast.contracts import Quantity, Simulator
from myocast.testing.registering import as_table

TRUTH = {"sf_act": 0.08, "sbv": 1150, "ras": 1.15}
VARY = {"sf_act": [0.05, 0.12], "sbv": [800, 1400], "ras": [0.6, 1.6]}
SD = {"p_lv": 2, "V_lv": 2}
LEAST_SQUARES = {"use": "least-squares", "draws": 200}


def loop(samples=40, start=0.0, day=None, settings=TRUTH):
    beat = myocast.traces(preset="human", set=settings, days=[] if day is None else [day]).tail(200)
    period = beat.time.iloc[-1]
    time = np.arange(samples) * period / samples
    signals = {name: np.interp(time + start, beat.time, beat[name], period=period) for name in SD}
    return pd.DataFrame({"time": time, **signals})


def fit(curves, calibrator=LEAST_SQUARES, out=None, report=False, vary=VARY, **stage):
    stages = [{"name": "fit", "vary": vary, "curves": curves, **stage}]
    return myocast.calibrate(
        {"simulator": {"preset": "human"}, "calibrator": calibrator, "stage": stages}, out, report=report
    )


@pytest.mark.parametrize("start", [0, 333, 875])
def test_a_loop_that_starts_anywhere_gives_back_its_parameters_start_and_offset(start):
    recorded = loop(start=start)
    run = fit([{"data": recorded.assign(p_lv=recorded.p_lv + 7), "sd": SD, "offset": ["p_lv"]}])
    assert run.table("fit/best")[list(TRUTH)].iloc[0].to_dict() == pytest.approx(TRUTH, rel=0.01)
    residuals = run.table("residuals").set_index("signal")
    assert (residuals.start.p_lv - start + 441) % (60000 / 68) - 441 == pytest.approx(0, abs=2)
    assert residuals.offset.p_lv == pytest.approx(7, abs=0.5)
    assert residuals.rms.max() < 0.5


def test_denser_samples_are_no_surer():
    sparse, dense = (fit([{"data": loop(samples), "sd": SD}]).draws()[list(TRUTH)].std() for samples in (50, 400))
    assert (dense / sparse).between(0.85, 1.15).all()


@pytest.mark.parametrize(
    "calibrator", [{"use": "smc", "particles": 128, "draws": 64}, {"waves": 0, "draws": 32, "threshold": 3}]
)
def test_each_calibrator_takes_curves(calibrator):
    recorded = loop(start=500).rename(columns={"time": "phase"})
    recorded["phase"] *= 68 / 60000
    draws = fit([{"data": recorded, "sd": {"p_lv": 4, "V_lv": 4}, "correlation": 0.25}], calibrator).draws()
    assert all(draws[name].min() < TRUTH[name] < draws[name].max() for name in VARY)
    in_prior_sds = draws[list(VARY)] / np.ptp(list(VARY.values()), axis=1) * np.sqrt(12)
    assert np.sqrt(np.linalg.det(in_prior_sds.cov())) < 0.1  # of the prior's volume


def test_a_file_with_days_and_gaps_is_fitted_drawn_and_forecast_without_the_file():
    later = loop(start=200, day=30, settings=TRUTH | {"rmvb@0": 0.6}).assign(day=30)
    later.loc[::2, "V_lv"] = np.nan
    pd.concat([loop(start=600), later]).to_csv("my loop.csv", index=False)
    observations = [{"output": "LVRF@30", "mean": 0.4, "sd": 0.3}]
    vary = VARY | {"rmvb@0": [0.3, 1.5]}
    run = fit(
        [{"data": "my loop.csv", "sd": SD}], LEAST_SQUARES | {"draws": 16}, "run", True, vary, observations=observations
    )
    assert run.table("fit/best")["rmvb@0"][0] == pytest.approx(0.6, rel=0.03)
    starts = run.table("residuals").groupby("recording").start.first()
    assert starts.to_dict() == pytest.approx({"my_loop": 600, "my_loop@30": 200}, abs=3)
    page = run.report.read_text()
    assert "my_loop@30: the recording" in page and "is missing" not in page
    Path("my loop.csv").unlink()
    assert myocast.forecast("run", outputs=["LVEDV@60"], report=False).table("outcomes")["median"].notna().all()


class Tank(Simulator):
    """It has traces and nothing faster, and they do not repeat."""

    def parameters(self):
        return {"rate": Quantity()}

    def simulate(self, table, outputs):
        return pd.DataFrame({"half_life": np.log(2) / table.rate})

    def traces(self, table, days):
        time = np.linspace(0, 10, 101)
        rows = [
            {"row": row, "day": np.nan, "time": time, "level": np.exp(-rate * time)}
            for row, rate in enumerate(table.rate)
        ]
        return pd.concat(map(pd.DataFrame, rows))


@pytest.mark.usefixtures("isolated_registry")
def test_any_simulator_with_traces_takes_curves_in_groups():
    def group(name, rate):
        data = {"time": [0, 1, 3, 10], "level": np.exp(-rate * np.array([0, 1, 3, 10]))}
        return {"name": name, "vary": {"rate": [0.1, 1]}, "curves": [{"data": data, "sd": {"level": 0.01}, "start": 0}]}

    study = {"calibrator": LEAST_SQUARES | {"draws": 4}, "stage": [{"name": "fit"}]}
    with as_table(Tank()) as simulator:
        run = myocast.calibrate(
            study | {"simulator": simulator, "group": [group("a", 0.3), group("b", 0.7)]}, report=False
        )
        assert run.table("fit/best")[["a:rate", "b:rate"]].iloc[0].tolist() == pytest.approx([0.3, 0.7], abs=0.005)
        assert myocast.forecast(run, group="b", report=False).summary["draws"] == 4


def test_a_curve_that_the_model_cannot_follow_is_named():
    recorded = loop()
    run = fit([{"data": recorded.assign(p_lv=recorded.p_lv[::-1].to_numpy()), "sd": SD}], LEAST_SQUARES | {"draws": 8})
    assert "The fit misses p_lv of curve by" in " ".join(run.summary["answer"])


@pytest.mark.parametrize(
    ("change", "keys", "complaint"),
    [
        (lambda t: t.assign(time=t.time / 1000), {}, "unit of time"),
        (lambda t: t.rename(columns={"time": "phase"}), {}, "in percent"),
        (lambda t: t.rename(columns={"time": "t"}), {}, "needs one column"),
        (lambda t: pd.concat([t, t]), {}, "several subjects"),
        (lambda t: t.head(2), {}, "2 samples"),
        (lambda t: t.assign(LVP=1), {"sd": {"LVP": 1}}, "signal"),
        (lambda t: t, {"sd": {"p_rv": 1}}, "column"),
        (lambda t: t, {"sd": {"p_lv": 0}}, "positive"),
        (lambda t: t, {"offset": ["p_rv"]}, "offset"),
        (lambda t: t.assign(day=1), {"day": 2}, "both a key and a column"),
    ],
)
def test_a_bad_recording_is_refused(change, keys, complaint):
    with pytest.raises(myocast.InputError, match=complaint):
        fit([{"data": change(loop()), "sd": SD, **keys}])


def test_the_resynchronisation_example_finds_the_block_and_the_infarct_and_paces_away_from_it():
    folder = myocast.example("resynchronisation")
    run = myocast.calibrate(folder / "study.toml", options={"calibrator.draws": 16}, report=False)
    medians = run.draws().median()
    assert medians.lbbb == pytest.approx(95, abs=5)
    assert sorted(medians.filter(like="sf_act_p").loc[lambda strength: strength < 0.035].index) == [
        "sf_act_p10",
        "sf_act_p4",
    ]
    asked = {"scenario": "pace:t_pace_p{site}@0=120", "sweep": {"site": [10, 12]}, "best": "highest LVMaxdP@0"}
    best = myocast.forecast(run, outputs=["LVMaxdP"], report=False, **asked).table("best").set_index("scenario")
    assert best.chance_best["pace site=12"] > 0.9


@needs_real_data
def test_a_patients_right_ventricular_pressure_is_followed():
    rows = pd.read_csv(DATA / "curves" / "rv-pressure.csv").query("id == 'rTOF2'")
    curve = {"data": {"phase": rows.pct_RR / 100, "p_rv": rows.RVP_mmHg}, "sd": {"p_rv": 3}}
    vary = {"sbv": [600, 2500], "rap": [0.02, 1], "cap": [0.5, 6], "sf_act_rfw": [0.03, 0.25], "tad": [300, 700]}
    assert fit([curve], LEAST_SQUARES | {"draws": 16}, vary=vary).table("residuals").rms[0] < 0.1 * np.ptp(
        rows.RVP_mmHg
    )
