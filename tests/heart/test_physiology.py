import numpy as np
import pytest

import myocast
from helpers import simulate_jones, traces_jones
from myocast_plugins.heart.triseg.laws import LAWS


def heart(settings=None, **request):
    row = simulate_jones(set=settings, outputs="all", **request).iloc[0]
    assert row.status == "ok"
    return row


def test_more_preload_gives_more_stroke_volume():
    assert (np.diff(simulate_jones({"sbv": [600, 800, 1000, 1200]}).LVSV) > 1).all()


@pytest.mark.parametrize("law", LAWS)
def test_an_unchanged_heart_does_not_grow(law):
    row = heart({"t_mem": 30}, law=law, days=[365])
    assert row["theta_f_lfw@365"] == row["theta_r_sw@365"] == 1
    assert row["LVEDV@365"] == row["LVEDV"]


@pytest.mark.parametrize("law", [law for law in LAWS if law != "work"])
def test_a_leak_dilates(law):
    row = heart({"rmvb@0": 0.3}, law=law, days=[0, 30])
    assert row["LVEDV@30"] > 1.03 * row["LVEDV@0"] > 1.1 * row["LVEDV"]
    assert row["theta_f_lfw@30"] > 1.02
    assert row["theta_f_rfw@30"] == 1


def test_pressure_overload_thickens_only_when_thickening_is_on():
    off, on = (heart({"rcs@0": 0.4, "tau_r_plus": tau}, days=[10]) for tau in (np.inf, 5))
    assert off["theta_r_lfw@10"] <= 1 < 1.1 < on["theta_r_lfw@10"]
    assert on["EDWthLfw@10"] > 1.1 * on["EDWthLfw"]


def test_the_work_law_grows_until_the_work_is_back_at_its_set_point():
    row = heart({"ras@0": 1.6}, law="work", days=[0, 300])
    assert row["work_lfw@0"] > 1.05 * row["work_lfw"]
    assert row["work_lfw@300"] == pytest.approx(row["work_lfw"], rel=0.01)
    assert row["theta_f_lfw@300"] == pytest.approx(row["theta_r_lfw@300"] ** 2, rel=1e-4)


def test_repair_reverses_only_when_reversal_is_on():
    off, on = (heart({"rmvb@0": 0.3, "rmvb@60": np.inf, "tau_f_minus": tau}, days=[60, 150]) for tau in (np.inf, 1))
    assert off["theta_f_lfw@150"] == pytest.approx(off["theta_f_lfw@60"], abs=1e-5)
    assert on["theta_f_lfw@150"] < 0.9 * on["theta_f_lfw@60"]
    assert on["LVEDV@150"] < 0.9 * off["LVEDV@150"]


def test_the_hill_response_gives_the_first_days_rate():
    row = heart({"rmvb@0": 0.3, "fr_ratio": 0.6}, law="sigmoid-isotropic", days=[0, 0.2])
    stimulus = (row["peak_stretch_sw@0"] ** 2 - row["peak_stretch_sw"] ** 2) / 2
    rate = 0.1 * stimulus**3 / (stimulus**3 + 0.075**3)
    assert np.log(row["theta_f_sw@0.2"]) == pytest.approx(0.2 * rate, rel=0.02)
    assert np.log(row["theta_r_sw@0.2"]) == pytest.approx(0.2 * rate * 0.3, rel=0.02)


def test_the_hybrid_law_keeps_to_its_limit():
    row = heart({"rmvb@0": 0.2, "theta_f_max": 1.05, "s50_f_plus": 0.01}, law="hybrid", days=[90])
    assert 1.04 < row["theta_f_lfw@90"] <= 1.05


def test_set_points_fade_under_a_triangular_weight():
    """With growth off, the stimulus of a step falls as the weight that is still on the baseline."""
    row = heart({"rmvb@0": 0.3, "tau_f_plus": np.inf, "tau_r_minus": np.inf, "t_mem": 40}, days=[0, 10, 20, 30, 50])
    before, after = row["peak_stretch_sw"], row["peak_stretch_sw@0"]
    for day, left in {0: 1, 10: 7 / 8, 20: 1 / 2, 30: 1 / 8, 50: 0}.items():
        assert row[f"stimulus_f_sw@{day}"] == pytest.approx(after / (left * before + (1 - left) * after) - 1, abs=1e-6)


def transverse(patch):
    fibre = np.maximum(patch.stretch / patch.set_stretch - 1, 0) * ((2.25 - patch.theta_f) / 1.25) ** 2
    radial = np.minimum(patch.stress / patch.set_stress - 1, 0) * ((patch.theta_r - 0.75) / 0.25) ** 2
    return fibre * patch.speed, radial / patch.tau_r_minus


def test_a_python_law_gives_what_the_compiled_one_does():
    request = {"set": {"rmvb@0": 0.3}, "days": [90]}
    own = simulate_jones({"speed": [0.5, 2]}, custom_law=transverse, law_parameters={"speed": 1}, **request)
    built_in = simulate_jones({"tau_f_plus": [2, 0.5]}, **request)
    assert own["LVEDV@90"].to_numpy() == pytest.approx(built_in["LVEDV@90"], rel=2e-3)


def test_a_broken_python_law_is_named_and_nan_fails_its_row():
    with pytest.raises(myocast.InputError, match=r"custom_law.*strech"):
        simulate_jones(custom_law=lambda patch: (patch.strech, 0), days=[10])
    assert simulate_jones(custom_law=lambda patch: (np.nan, 0), days=[10]).status[0].startswith("growth failure")


@pytest.mark.parametrize(("leak", "fraction"), {"rmvb": "LVRF", "rtvb": "RVRF", "rcsb": "AVRF", "rcpb": "PVRF"}.items())
def test_each_valve_leaks_on_its_own(leak, fraction):
    row = heart({leak: 0.8})
    assert row[fraction] > 0.1
    assert row[["LVRF", "RVRF", "AVRF", "PVRF"]].drop(fraction).sum() == 0
    side = "LV" if leak in ("rmvb", "rcsb") else "RV"
    assert row[f"{side}SV"] * (1 - row[fraction]) * 0.08 == pytest.approx(row["CO"], rel=0.15)


@pytest.mark.parametrize("stenosis", ["rmv", "rtv", "rcs", "rcp"])
def test_each_stenosis_sets_its_own_valves_gradient(stenosis):
    beat = traces_jones(set={stenosis: 0.2})
    valves = {"rmv": "la lv mv", "rtv": "ra rv tv", "rcs": "lv as av", "rcp": "rv ap pv"}
    resistances = {"rmv": 0.025, "rtv": 0.025, "rcs": 0.09, "rcp": 0.02} | {stenosis: 0.2}
    for name, (before, after, valve) in zip(valves, map(str.split, valves.values()), strict=True):
        gradient = (beat[f"p_{before}"] - beat[f"p_{after}"]).max()
        assert gradient == pytest.approx(resistances[name] * beat[f"q_{valve}"].max(), rel=1e-3)


def test_the_pericardium_limits_filling_by_laplaces_law():
    free, held = heart(), heart({"pericardium": 1, "prestretch": 0.95})
    assert held["LVEDV"] < 0.95 * free["LVEDV"]
    assert held["RAP"] > free["RAP"]
    beat = traces_jones(set={"pericardium": 1, "prestretch": 0.95})
    walls = 40.8 + 3.18 * 10.3 + 8.16 * 3.4 + (4.2 + 3.06) * 3.9
    volume = (beat[["V_la", "V_lv", "V_ra", "V_rv"]].sum(axis=1) + walls)[beat.p_pericardium > 1]
    stress = beat.p_pericardium[volume.index] / 7500.62 * np.cbrt(750 * volume / np.pi) / 2
    strain = np.linspace(0, 0.2, 2001)
    stretch2 = 1 + np.interp(stress, 2 * 0.159 * strain + 0.00841 * np.expm1(34.7 * strain), strain)
    unloaded = volume / (stretch2 / 0.95**2) ** 1.5
    assert unloaded.std() < 1e-3 * unloaded.mean()


@pytest.mark.parametrize("targets", [{"map_target": 90}, {"co_target": 3}, {"map_target": 85, "co_target": 3.2}])
def test_regulation_holds_its_targets_during_growth(targets):
    row = heart(targets | {"rmvb@0": 0.6}, days=[0, 60])
    for when in "", "@0", "@60":
        for name, target, lever, unregulated in ("MAP", "map_target", "ras", 1.1), ("CO", "co_target", "sbv", 1000):
            if target in targets:
                assert row[name + when] == pytest.approx(targets[target], rel=1e-3)
            else:
                assert row[f"{lever}_regulated{when}"] == pytest.approx(unregulated)
    again = heart({"ras": row["ras_regulated"], "sbv": row["sbv_regulated"]})
    assert again[["MAP", "CO"]].to_list() == pytest.approx(row[["MAP", "CO"]].to_list(), rel=2e-3)


def test_targets_out_of_reach_get_a_status():
    assert simulate_jones(set={"map_target": 90, "co_target": 50}).status[0] != "ok"


def test_without_scarring_an_infarct_neither_contracts_nor_grows():
    row = heart({"ischemic_p5@0": 1, "ischemic_p11@0": 1, "tau_scar": np.inf}, preset="canine-16", days=[0, 30])
    assert row["strain_p5@0"] > 0 > row["strain_p1@0"]
    assert row["LVEF@0"] < row["LVEF"] - 0.03
    assert row["theta_f_p5@30"] == row["theta_r_p5@30"] == 1 < row["theta_f_p1@30"]


def test_a_block_shifts_work_to_the_late_wall_and_pacing_undoes_it():
    row = heart({"t_act_lfw@0": 130, "t_act@10": 80}, growing=[], days=[0, 10])
    assert row["work_sw@0"] < 0.7 * row["work_sw"]
    assert row["work_lfw@0"] > row["work_lfw"]
    assert row["work_sw@10"] == pytest.approx(row["work_sw"], rel=0.005)


def test_outputs_agree_with_the_traces():
    row, beat = heart(preset="human"), traces_jones(preset="human", refine=2)
    step = beat.time[0]
    assert row["LVET"] == pytest.approx(step * (beat.q_av > 0).sum(), abs=step)
    assert row["AVO"] == pytest.approx(beat.time[beat.q_av > 0].min(), abs=step)
    assert row["IVCT"] + row["IVRT"] == pytest.approx(step * ((beat.q_av <= 0) & (beat.q_mv <= 0)).sum(), abs=2 * step)
    assert row["LVMaxdP"] == pytest.approx(1000 * beat.p_lv.diff().max() / step, rel=0.03)
    assert row["EA"] == pytest.approx(beat.q_mv[beat.time > 300].max() / beat.q_mv[beat.time < 300].max(), rel=0.03)
    assert row["LAMaxV"] == pytest.approx(beat.V_la.max(), rel=0.005)
    assert row["LVEDVi"] == pytest.approx(row["LVEDV"] / 1.9)
    assert simulate_jones(preset="human", outputs="p_lv_t40").p_lv_t40[0] == pytest.approx(beat.p_lv[79], rel=0.005)


def test_mass_is_the_walls_volume():
    row = heart()
    assert (row["LVM"], row["RVM"]) == pytest.approx((1.05 * (40.8 + 3.18 * 10.3), 1.05 * 8.16 * 3.4))


def test_the_human_preset_is_normal():
    ranges = {"LVEDV": (100, 170), "RVEDV": (100, 180), "LVEF": (0.55, 0.7), "RVEF": (0.5, 0.7), "LVM": (90, 170)}
    ranges |= {
        "RVM": (25, 55),
        "SBP": (100, 130),
        "DBP": (60, 85),
        "MAP": (70, 100),
        "mPAP": (10, 20),
        "sPAP": (15, 30),
    }
    ranges |= {"LAP": (4, 12), "RAP": (2, 6), "LVEDP": (4, 12), "CI": (2.5, 4), "EA": (0.8, 2), "LVIDd": (42, 58)}
    row = heart(preset="human")
    assert {name: row[name] for name, (low, high) in ranges.items() if not low < row[name] < high} == {}


@pytest.mark.parametrize(("preset", "volume", "rate"), [("rat", 0.45, 350), ("mouse", 0.055, 550)])
def test_rodents_are_the_human_scaled(preset, volume, rate):
    human, rodent = heart(preset="human"), heart(preset=preset)
    assert rodent[["MAP", "mPAP", "LVEF"]].to_list() == pytest.approx(
        human[["MAP", "mPAP", "LVEF"]].to_list(), rel=0.003
    )
    assert rodent["LVEDV"] == pytest.approx(volume, rel=0.02)
    assert 1000 * rodent["CO"] / rodent["LVSV"] == pytest.approx(rate, rel=0.003)
