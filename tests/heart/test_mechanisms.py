"""Each mechanism that the paper's model lacks, against its equation or an invariant."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from hearts import in_tolerances, random_patients
from helpers import EXPECTED, cli
from myocast_plugins.heart.triseg import TriSeg
from myocast_plugins.heart.triseg.preset import BUILT_IN

HUMAN = tomllib.loads(myocast.preset("human"))["set"]


def heart(settings, *outputs, preset="human", **request):
    row = myocast.simulate(set=settings, preset=preset, outputs=outputs, **request).iloc[0]
    assert row.status == "ok"
    return row


class TestValves:
    @pytest.mark.parametrize(
        ("valve", "area", "upstream", "downstream"),
        [("av", 0.8, "lv", "as"), ("mv", 1.2, "la", "lv"), ("pv", 1, "rv", "ap"), ("tv", 1.5, "ra", "rv")],
    )
    def test_an_open_valve_follows_bernoulli(self, valve, area, upstream, downstream):
        narrow = {f"{valve}a": area, "rav": 1e-4, "rcs": 1e-4, "rcp": 1e-4}
        beat = myocast.traces(set=narrow, preset="human", refine=2)
        flowing = beat[beat[f"q_{valve}"] > 0]
        velocity = flowing[f"q_{valve}"] / area / 100
        drop = flowing[f"p_{upstream}"] - flowing[f"p_{downstream}"]
        assert np.median(drop / (4 * velocity**2)) == pytest.approx(1, abs=0.01)
        mean, peak = f"{valve.upper()}MeanG", f"{valve.upper()}Vmax"
        row = heart(narrow, mean, peak)
        assert row[mean] == pytest.approx((4 * velocity**2).mean(), rel=0.04)
        assert row[peak] == pytest.approx(velocity.max(), rel=0.015)

    @pytest.mark.parametrize(
        ("valve", "upstream", "downstream"),
        [("av", "lv", "as"), ("mv", "la", "lv"), ("pv", "rv", "ap"), ("tv", "ra", "rv")],
    )
    def test_a_regurgitant_volume_is_the_orifice_times_the_jets_integral(self, valve, upstream, downstream):
        leak = {f"eroa_{valve}": 0.3}
        beat = myocast.traces(set=leak, preset="human")
        jet = np.sqrt((beat[f"p_{downstream}"] - beat[f"p_{upstream}"]).clip(lower=0) / 4)
        row = heart(leak, f"{valve.upper()}RVol", "TRVmax")
        assert row[f"{valve.upper()}RVol"] == pytest.approx(0.3 * 100 * jet.mean() * 60 / 68, rel=0.02)
        assert 4 * row.TRVmax**2 == pytest.approx((beat.p_rv - beat.p_ra).max(), rel=0.01)

    @pytest.mark.parametrize("leak", [{"rmvb": 0.5}, {"rmvb@0": 0.5}, {"eroa_mv": 0.4}, {"eroa_mv@0": 0.4}], ids=str)
    @pytest.mark.parametrize("repair", [{"rmvb@10": np.inf}, {"eroa_mv@10": 0}], ids=str)
    def test_a_repair_closes_a_leak_of_either_form(self, leak, repair):
        outputs = ["LVRF@9", "LVRF@10"]
        scenario, table = TriSeg(preset="human").intervene(pd.DataFrame([leak]), repair)
        for row in heart(leak | repair, *outputs), scenario.simulate(table, outputs).iloc[0]:
            assert row["LVRF@9"] > 0.3
            assert row["LVRF@10"] == 0

    def test_a_repair_in_the_other_form_does_not_join_a_ramp(self):
        leak = {"eroa_mv@0": 0.1, "eroa_mv@10": 0.4}
        repaired = heart(leak | {"rmvb@20": np.inf}, "LVRF@19", "LVRF@20", ramp=["eroa_mv"])
        assert repaired["LVRF@19"] == pytest.approx(heart(leak, "LVRF@19", ramp=["eroa_mv"])["LVRF@19"], rel=0.005)
        assert repaired["LVRF@20"] == 0


def test_a_faster_twitch_is_briefer_and_stronger_by_the_stated_powers():
    shorter, stronger = (68 / 120) ** HUMAN["rate_shortening"], (120 / 68) ** HUMAN["force_frequency"]
    factors = {"tad": shorter, "v_max": 1 / shorter, "sf_act": stronger}
    scaled = {
        name + place: HUMAN[name + place] * factor for name, factor in factors.items() for place in ("", "_la", "_ra")
    }
    outputs = ["LVEDV", "LVEF", "LVET"]
    by_hand = heart({"hr": 120, "hr_rest": 120} | scaled, *outputs)[outputs]
    assert heart({"hr": 120}, *outputs)[outputs].tolist() == pytest.approx(by_hand.tolist(), rel=1e-3)


def test_a_cavity_that_resists_closing_never_empties_and_leaves_a_normal_heart_alone():
    impossible = pd.read_csv(EXPECTED / "impossible-inputs.csv")
    statuses = myocast.simulate(impossible, preset="jones-2024", set={"cavity_closure": 0.25}).status
    assert (statuses == "ok").all()
    assert pytest.approx(heart({}, "LVESV").LVESV, rel=1e-3) == heart({"cavity_closure": 0}, "LVESV").LVESV


def test_growth_settles_where_turnover_balances_the_stimulus():
    names = [f"{name}_lfw@7300" for name in ("theta_f", "theta_r", "stimulus_f", "stimulus_r")]
    theta_f, theta_r, stretch, stress = heart({"eroa_av@0": 0.2, "gamma": 0}, *names)[names]
    assert theta_f > 1.1
    assert HUMAN["turnover_r"] * np.log(theta_r) == pytest.approx(stress, abs=0.003)
    assert HUMAN["turnover_f"] * np.log(theta_f) == pytest.approx(
        stretch + HUMAN["cross_growth"] * np.log(theta_r), abs=0.001
    )


def test_overloaded_muscle_weakens_and_stiffens_and_recovers_its_strength_first():
    outputs = [f"{name}_lfw@{day}" for name in ("strength", "stiffness") for day in (1824, 2555)]
    weak, recovered, stiff, still_stiff = heart({"ava@0": 0.6, "ava@1825": 3.5}, *outputs)[outputs]
    assert weak < 0.9 and recovered > 0.98
    assert stiff > 1.05 and still_stiff - 1 > 0.5 * (stiff - 1)


class TestScar:
    def scar(self, settings, day):
        row = heart(settings, f"stiffness_p7@{day}", f"work_p7@{day}", "work_p8", preset="human-16")
        return (row[f"stiffness_p7@{day}"] - 1) / HUMAN["scar_stiffening"], row[f"work_p7@{day}"] / row.work_p8

    def test_it_forms_exponentially(self):
        assert self.scar({"ischemic_p7@0": 1}, 30)[0] == pytest.approx(1 - np.exp(-30 / HUMAN["tau_scar"]), abs=0.005)

    def test_early_reperfusion_saves_muscle_and_late_does_not(self):
        assert self.scar({"ischemic_p7@0": 1, "ischemic_p7@1": 0}, 200)[1] > 0.8
        assert self.scar({"ischemic_p7@0": 1, "ischemic_p7@150": 0}, 200)[1] < 0.05

    def test_one_from_before_the_baseline_has_healed(self):
        row = heart({"ischemic_p7": 1}, "LVEDV", "LVEDV@365", preset="human-16")
        assert row["LVEDV@365"] == row.LVEDV


class TestCompensation:
    OUTPUTS = ("MAP", "CO", "ras_regulated", "sbv_regulated")

    def test_it_settles_at_its_gains(self):
        row = heart({"sf_act@0": "0.8*sf_act"}, *self.OUTPUTS, days=[365], growing=[])
        change = {name: np.log(row[f"{name}@365"] / row[name]) for name in self.OUTPUTS}
        for effect, gain, cause in ("ras_regulated", "baroreflex", "MAP"), ("sbv_regulated", "retention", "CO"):
            wanted = -HUMAN[gain] * change[cause]
            assert change[effect] == pytest.approx(wanted / np.hypot(1, wanted / 0.7), abs=0.004)
            assert change[effect] > 0.05

    def test_a_dated_ras_or_sbv_is_kept(self):
        row = heart({"ras@0": 1.3, "sbv@0": 1200, "eroa_mv@0": 0.3}, *self.OUTPUTS, days=[365])
        assert row[["ras_regulated@365", "sbv_regulated@365"]].tolist() == pytest.approx([1.3, 1200])

    def test_a_diuretic_takes_its_share_of_what_has_been_retained(self):
        row = heart({"eroa_mv@0": 0.5, "sbv@365": "0.9*sbv"}, "sbv_regulated", days=[364.9, 730])
        assert row["sbv_regulated@364.9"] > 1.2 * row.sbv_regulated
        assert row["sbv_regulated@730"] == pytest.approx(0.9 * row["sbv_regulated@364.9"], rel=0.003)


@pytest.mark.parametrize(("preset", "rate"), [("rat", 350), ("mouse", 550)])
def test_a_rodent_remodels_as_much_in_a_beat(preset, rate):
    def thickening(preset, day):
        row = heart({"ras@0": "1.5*ras"}, "LVM", days=[day], preset=preset)
        return row[f"LVM@{day:g}"] / row.LVM

    assert thickening(preset, 14) == pytest.approx(thickening("human", round(14 * rate / 68)), rel=0.005)


def test_varied_patients_seldom_fail_and_agree_with_a_finer_step():
    patients = random_patients(150, seed=1)
    outputs = [f"{name}@1825" for name in ("LVEDV", "RVEDV", "LVEF", "LVM", "MAP")]
    result = myocast.simulate(patients, preset="human", outputs=outputs)
    assert (result.status == "ok").mean() >= 0.98
    fine = myocast.simulate(patients.head(16), preset="human", outputs=outputs, refine=3)
    assert (in_tolerances(result.head(16)[outputs], fine[outputs]) <= 1).all(axis=1).mean() >= 0.9
    shuffled = myocast.simulate(patients.iloc[[9, 4, 7]], preset="human", outputs=outputs)
    pd.testing.assert_frame_equal(shuffled, result.iloc[[9, 4, 7]], check_exact=True)


class TestPresets:
    @pytest.mark.parametrize("preset", BUILT_IN)
    def test_a_printed_preset_is_the_same_heart(self, preset):
        Path("printed.toml").write_text(myocast.preset(preset), encoding="utf-8")
        request = {"set": {"ras@0": "1.3*ras"}, "days": [20]}
        original, printed = (myocast.simulate(preset=name, **request) for name in (preset, "printed.toml"))
        pd.testing.assert_frame_equal(printed, original, check_exact=True)

    def test_the_command_prints_a_files_own_values(self):
        Path("mine.toml").write_text('base = "human-16"\nset = { c3_p7 = 0.01, "hr@3" = 90 }')
        values = tomllib.loads(cli("preset", "mine.toml").stdout)["set"]
        assert (values["c3_p7"], values["c3_sw"], values["hr@3"], values["hr"]) == (0.01, HUMAN["c3"], 90, 68)

    def test_a_value_is_that_of_its_day_and_place(self):
        simulator = TriSeg(preset="human-16", ramp=("hr",))
        table = pd.DataFrame({"hr@0": [60, 80], "hr@10": [80, 80], "am_ref_lfw": [8000, 9000], "c3_sw": 0.01})
        assert simulator.parameter_values(table, "hr@2.5").tolist() == [65, 80]
        assert simulator.parameter_values(table, "am_ref_sw") == pytest.approx([0.53 * 8000, 0.53 * 9000])
        assert simulator.parameter_values(table, "area_ratio_sw") == pytest.approx(0.53)
        with pytest.raises(myocast.InputError, match="c3 has no one value"):
            simulator.parameter_values(table, "c3")

    def test_draws_are_shipped_for_the_fitted_law_and_the_constants_left_alone(self):
        draws = TriSeg(preset="human").uncertain_parameters()
        assert all(draws[name].quantile(0.02) < HUMAN[name] < draws[name].quantile(0.98) for name in draws)
        Path("mine.toml").write_text('base = "human"\nset = { weakening = 0 }')
        assert set(draws) - set(TriSeg(preset="mine.toml").uncertain_parameters()) == {"weakening"}
        assert TriSeg(preset="human", law="hybrid").uncertain_parameters() is None
        assert TriSeg(preset="jones-2024").uncertain_parameters() is None
