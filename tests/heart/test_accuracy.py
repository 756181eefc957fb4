import os

import numpy as np
import pandas as pd
import pytest

from hearts import in_tolerances, random_courses, random_hearts
from helpers import EXPECTED, assert_accurate, cli, simulate_jones
from myocast_kernels import INSTRUCTION_SETS

DAYS = [0, 2, 10, 30, 60, 90]


def simulated(table, instruction_set, *more):
    environment = os.environ | {"MYOCAST_INSTRUCTION_SET": instruction_set}
    cli("simulate", "--preset", "jones-2024", "--table", EXPECTED / table, "--out", "out.csv", *more, env=environment)
    return pd.read_csv("out.csv")


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
class TestConvergedTables:
    def test_beats(self, instruction_set):
        result = simulated("beats-inputs.csv", instruction_set)
        assert (result.status == "ok").all()
        assert_accurate(result, pd.read_csv(EXPECTED / "beats-expected.csv"))

    def test_growth(self, instruction_set):
        result = simulated("growth-inputs.csv", instruction_set, "--days", ",".join(map(str, DAYS)))
        assert (result.status == "ok").all()
        assert_accurate(result, pd.read_csv(EXPECTED / "growth-expected.csv"))

    def test_impossible_hearts(self, instruction_set):
        result = simulated("impossible-inputs.csv", instruction_set)
        assert (result.status == "empty cavity").all()
        assert result.LVEDV.isna().all()


@pytest.mark.parametrize(("name", "days"), [("beats", None), ("growth", DAYS)])
def test_finer_steps_converge_on_the_tables(name, days):
    result = simulate_jones(EXPECTED / f"{name}-inputs.csv", days=days, refine=6)
    assert in_tolerances(result, pd.read_csv(EXPECTED / f"{name}-expected.csv")).max().max() < 0.25


@pytest.mark.parametrize(
    ("name", "hearts", "days"), [("beats", random_hearts(1000, 11), None), ("growth", random_courses(200, 12), DAYS)]
)
def test_other_hearts_agree_with_far_finer_steps(name, hearts, days):
    outputs = list(pd.read_csv(EXPECTED / f"{name}-expected.csv").columns)
    default, fine = (simulate_jones(hearts, days=days, refine=refine) for refine in (1, 5))
    assert ((default.status == "ok") == (fine.status == "ok")).mean() > 0.99
    both = (default.status == "ok") & (fine.status == "ok")
    assert_accurate(default[both], fine.loc[both, outputs])


def test_growth_follows_its_equation():
    """An independent RK4 on the law, with steady states of hearts that are built at the grown size."""
    leak = {"rmvb": 0.4}
    measures = ["peak_stretch_lfw", "peak_stretch_sw", "peak_stress_lfw", "peak_stress_sw"]
    area, volume = np.array([6000, 3180]), np.array([40800, 3180 * 10.3])

    def peaks(theta, settings):
        sizes = dict(
            zip(
                ["am_ref_lfw", "am_ref_sw", "vw_lfw", "vw_sw"],
                [*area * theta[:2], *volume * theta[:2] * theta[2:]],
                strict=True,
            )
        )
        others = {"am_ref_rfw": 8160, "am_ref_la": 4200, "am_ref_ra": 3060}
        return simulate_jones(set=sizes | others | settings, outputs=measures, refine=4)[measures].to_numpy()[0]

    set_points = peaks(np.ones(4), {})

    def rates(theta):
        stimulus = peaks(theta, leak) / set_points - 1
        fibre = np.maximum(stimulus[:2], 0) * ((2.25 - theta[:2]) / 1.25) ** 2 / 2
        return np.concatenate([fibre, np.minimum(stimulus[2:], 0) * ((theta[2:] - 0.75) / 0.25) ** 2 / 8])

    theta = np.ones(4)
    for _ in range(20):
        k1 = rates(theta)
        k2 = rates(theta + k1 / 2)
        k3 = rates(theta + k2 / 2)
        theta = theta + (k1 + 2 * k2 + 2 * k3 + rates(theta + k3)) / 6
    names = ["theta_f_lfw@20", "theta_f_sw@20", "theta_r_lfw@20", "theta_r_sw@20"]
    result = simulate_jones(set={"rmvb@0": 0.4, "tau_f_plus": 2, "tau_r_minus": 8}, outputs=names)
    assert result[names].to_numpy()[0] == pytest.approx(theta, rel=0.003)
