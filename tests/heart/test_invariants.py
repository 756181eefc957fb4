import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearts import random_courses, random_hearts
from helpers import simulate_jones, traces_jones
from myocast_plugins.heart.triseg import TriSeg
from myocast_plugins.heart.triseg.preset import BUILT_IN

COURSES = random_courses(70, 3).assign(**{"pericardium": np.tile([0, 0, 0, 0, 0.2], 14), "prestretch": 0.85})
WHOLE = simulate_jones(COURSES, days=[0, 20], outputs="all", jobs=1)


@given(st.lists(st.integers(0, len(COURSES) - 1), min_size=1, max_size=90), st.integers(1, 4))
def test_a_result_does_not_depend_on_batch_order_size_or_threads(rows, jobs):
    result = simulate_jones(COURSES.iloc[rows], days=[0, 20], outputs="all", jobs=jobs)
    pd.testing.assert_frame_equal(result, WHOLE.iloc[rows], check_exact=True)


def test_a_result_does_not_depend_on_what_else_is_asked():
    alone = simulate_jones(COURSES, outputs=["LVEDV@20"])["LVEDV@20"]
    among = simulate_jones(COURSES, days=[1, 7.5, 19.9, 20])["LVEDV@20"]
    assert alone.notna().sum() > 40
    assert alone.equals(among)
    assert alone.equals(WHOLE["LVEDV@20"])


@given(st.integers(0, 10_000))
def test_volume_is_conserved_through_the_beat(seed):
    hearts = random_hearts(8, seed).assign(**{"sbv@0": 900, "rtvb": 2.0, "rcsb": 3.0})
    traces = traces_jones(hearts, days=[0]).dropna(subset="V_lv")
    expected = np.where(traces.day.isna(), hearts.sbv[traces.row], 900)
    assert traces.filter(regex="^V_").sum(axis=1).to_numpy() == pytest.approx(expected, rel=2e-5)


def test_the_same_flow_passes_every_compartment():
    flows = traces_jones(set={"rmvb": 0.5, "rcsb": 2}).filter(regex="^q_").mean() * 0.06
    assert flows.to_numpy() == pytest.approx(simulate_jones(set={"rmvb": 0.5, "rcsb": 2}).CO[0], rel=0.005)


def test_the_walls_do_the_work_that_the_loops_show():
    beat = traces_jones()
    heart = simulate_jones(outputs="all").iloc[0]
    loops = sum(np.trapezoid(beat[f"p_{side}"], -beat[f"V_{side}"]) for side in ("lv", "rv")) / 7.50062
    walls = heart.work_lfw * 40.8 + heart.work_sw * 3.18 * 10.3 + heart.work_rfw * 8.16 * 3.4
    # The model's loop is over Green strain, which is about stretch^2 times the natural strain that does the work.
    stretch = beat[["stretch_p1", "stretch_p2", "stretch_p3"]].to_numpy()
    assert stretch.min() ** 2 < walls / loops < stretch.max() ** 2


@pytest.mark.parametrize("base", ["canine", "human"])
def test_equal_patches_are_one_wall(base):
    one, many = (simulate_jones(preset=preset, set={"rmvb@0": 0.5}, days=[30]) for preset in (base, f"{base}-16"))
    pd.testing.assert_frame_equal(one, many, rtol=2e-3)


@pytest.mark.parametrize("preset", BUILT_IN)
def test_the_solver_seldom_fails_over_wide_ranges(preset):
    heart = TriSeg(preset=preset)._heart
    schedule, _, row, _ = heart.rows(pd.DataFrame(index=[0]), [])
    rng = np.random.default_rng(5)
    typical = {name: row[0, 0, schedule.slots[name]] for name in ("hr", "sbv", "ras", "rap", "cas")}
    typical |= {name: row[0, 0, schedule.slots[f"{name}_p1"]] for name in ("sf_act", "c3")}
    hearts = pd.DataFrame({name: value * 2 ** rng.uniform(-1, 1, 1000) for name, value in typical.items()})
    status = simulate_jones(
        hearts.assign(rmvb=typical["ras"] * 100 ** rng.uniform(-0.5, 1, 1000)), preset=preset
    ).status
    assert status.isin(["solver failure", "no steady state"]).mean() < 0.005
    assert (status == "ok").mean() > 0.7


def test_absurd_values_get_a_status():
    known = TriSeg().parameters()
    rng = np.random.default_rng(0)
    names = ["hr", "sbv", "cas", "cvp", "ras", "rvp", "rav", "rmvb", "sf_act", "c1", "c3", "c4", "tad", "tr", "v_max"]
    names += ["am_ref_lfw", "vw_lfw", "am_ref_la", "vw_sw", "ls_eiso", "lsc0", "t_act", "pericardium", "tau_f_plus"]
    for name in names:
        low, high = known[name].low, known[name].high
        values = [np.nan, -1e300, -np.inf, 1e300, low, high, *rng.uniform(low, min(high, 1e9), 2)]
        result = simulate_jones({name: values}, set={"sbv@0": 1100}, days=[1])
        assert result.status[:3].str.startswith(f"invalid input: {name} is").all()
        outputs = result.drop(columns=[name, "sbv@0", "status"])
        assert outputs[result.status != "ok"].filter(like="@").isna().all().all()
        assert outputs[(result.status != "ok") & ~result.status.str.contains("on day")].isna().all().all()
        assert np.isfinite(outputs[result.status == "ok"]).all().all()
        assert not result.status.str.startswith("error").any()


def test_a_heart_that_cannot_contract_is_not_ok():
    assert simulate_jones(set={"ischemic": 1, "ischemic_la": 1, "ischemic_ra": 1}).status[0] == "no ejection"
