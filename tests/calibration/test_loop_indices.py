"""Strain, the indices of a loop and activation maps, each against the traces or against typed-in values."""

import numpy as np
import pandas as pd
import pytest

import myocast

LV = [f"p{number}" for number in range(1, 17)]


def heart(outputs, preset="human-16", **settings):
    return myocast.simulate(preset=preset, set=settings, outputs=outputs).iloc[0]


def test_strain_is_zero_at_end_diastole_and_global_strain_is_the_segments_mean():
    beat = myocast.traces(preset="human-16", set={"lbbb": 80})
    found = heart(["MVC", "AVC", "strain_lv", "strain_p5_t40"], lbbb=80)
    assert np.interp(found.MVC, beat.time, beat.strain_p5) == pytest.approx(0, abs=2e-3)
    assert np.interp(found.AVC, beat.time, beat.strain_lv) == pytest.approx(found.strain_lv, abs=2e-3)
    assert beat.strain_lv.to_numpy() == pytest.approx(beat[[f"strain_{p}" for p in LV]].mean(axis=1), abs=1e-6)
    assert found.strain_p5_t40 == pytest.approx(beat.strain_p5[79], abs=1e-5)


def test_the_indices_agree_with_the_loop():
    found, beat = heart("all", "human"), myocast.traces(preset="human")
    for side in "lv", "rv":
        area = -np.trapezoid(beat[f"p_{side}"], beat[f"V_{side}"])
        assert found[f"{side.upper()}SW"] == pytest.approx(area * 1.33322e-4, rel=0.02)
    relaxing = beat[beat.time.between(found.AVC, found.MVO)]
    assert found.LVTau == pytest.approx(-1 / np.polyfit(relaxing.time, np.log(relaxing.p_lv), 1)[0], rel=0.1)
    assert found.RVCoupling == pytest.approx(found.RVSV / found.RVESV)
    assert found["SVR"] == pytest.approx((0.961 + 0.0416) * 1000 / 60, rel=0.01)
    assert found["PVR"] == pytest.approx((0.057 + 0.015) * 1000 / 60, rel=0.01)
    assert heart(["LVEes"], "human", sf_act=0.1).LVEes > 1.1 * found.LVEes
    assert heart(["LVEed"], "human", c4=10).LVEed > 1.1 * found.LVEed


def test_a_segments_thickness_follows_growth_and_scar():
    outputs = ["ed_thickness_lfw", "EDWthLfw", "es_thickness_sw", "ESWthSw"]
    settings = {"ras@0": 1.6, "ischemic_lfw@0": 0.3, "vw_sw@50": 50000}
    found = myocast.simulate(preset="human", set=settings, days=[20, 200], outputs=outputs).iloc[0]
    for day in "", "@20", "@200":
        assert found[f"ed_thickness_lfw{day}"] == pytest.approx(found[f"EDWthLfw{day}"], rel=0.005)
        assert found[f"es_thickness_sw{day}"] == pytest.approx(found[f"ESWthSw{day}"], rel=0.005)


def test_a_block_delays_the_far_wall_and_pacing_there_undoes_the_harm():
    def contraction(patch, **settings):
        beat = myocast.traces(preset="human-16", set=settings)
        return beat.time[beat[f"stress_{patch}"].diff().idxmax()]

    assert contraction("p5", lbbb=100) - contraction("p5") == pytest.approx(100, abs=35)
    assert contraction("p18", rbbb=60) > contraction("p18") + 30
    table = pd.DataFrame({"lbbb": [0, 100, 100, 100], "t_pace_p5@0": [np.inf, np.inf, 150, 400]})
    normal, blocked, paced, too_late = myocast.simulate(table, preset="human-16", outputs=["LVMaxdP@0"])["LVMaxdP@0"]
    assert blocked < paced < normal
    assert too_late == pytest.approx(blocked, rel=1e-3)


def test_pacing_without_delay_is_a_typed_activation_time():
    paced = heart(["LVSV", "MVC"], t_pace_p9=100, t_cross=0)
    assert paced[["LVSV", "MVC"]].tolist() == pytest.approx(heart(["LVSV", "MVC"], t_act=100)[["LVSV", "MVC"]].tolist())
    with pytest.raises(myocast.InputError, match="lbbb"):
        heart(["LVSV"], "human", lbbb=50)
