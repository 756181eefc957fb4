import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest, norm

import myocast
from helpers import observed, study_of
from interval_coverage import ranks_of_truth

SMC = {"use": "smc", "draws": 1000, "particles": 2000}
DESIGN = np.array([[1, 1, 0], [1, -0.5, 0], [0, 1, 2]])
DATA, SD = np.array([1, 0.4, -0.3]), np.array([0.1, 0.3, 0.2])
WIDE = {"range": [-10, 10], "prior": "normal", "mean": 0.5, "sd": 1}


def linear(table):
    return pd.DataFrame(table.reindex(columns=list("abc"), fill_value=0).to_numpy() @ DESIGN.T, columns=list("xyz"))


@pytest.mark.parametrize("how", ["joint", "staged", "emulated"])
def test_a_known_gaussian_posterior_is_recovered(how):
    observations = observed(**dict(zip("xyz", zip(DATA, SD, strict=True), strict=True)))
    study = study_of(linear, dict.fromkeys("abc", WIDE), observations, SMC | {"emulate": how == "emulated", "runs": 40})
    if how == "staged":
        study["stage"] = [
            {"name": "first", "vary": {"a": WIDE, "b": WIDE}, "observations": observations[:2]},
            {"name": "second", "vary": {"c": WIDE}, "observations": observations[2:]},
        ]
    run = myocast.calibrate(study, "run")
    covariance = np.linalg.inv(np.eye(3) + DESIGN.T @ (DESIGN / SD[:, None] ** 2))
    mean = covariance @ (0.5 + DESIGN.T @ (DATA / SD**2))
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), (run.draws()[list("abc")] - mean).T)
    assert whitened.mean(axis=1) == pytest.approx(0, abs=0.12)
    assert np.cov(whitened) == pytest.approx(np.eye(3), abs=0.15)
    stage = run.summary["stages"][-1]
    assert stage["plausible_fraction"] is None
    assert stage["effective_sample_size"] > 900
    assert run.draws().verified.all()


def test_each_prior_is_kept_where_the_data_say_nothing():
    vary = {"a": [0, 1], "flat": [2, 6], "log": {"range": [1, 100], "prior": "log-uniform"}, "normal": WIDE}
    run = myocast.calibrate(study_of(lambda t: {"y": t.a}, vary, observed(y=(0.5, 0.001)), SMC), "run")
    draws = run.draws()
    for shares in (
        (draws.flat - 2) / 4,
        np.log10(draws.log) / 2,
        norm.cdf(draws.normal, 0.5),
        norm.cdf(draws.a, 0.5, 0.001),
    ):
        assert kstest(shares, "uniform").pvalue > 0.002
    assert float(run.to_arviz().posterior["log"].mean()) == pytest.approx(draws.log.mean())


def test_data_that_the_model_cannot_explain_are_flagged():
    run = myocast.calibrate(study_of(lambda t: {"y": t.a}, {"a": [0, 1]}, observed(y=(2, 0.1)), {"use": "smc"}), "run")
    assert any("misses y by 10.1 SD" in line for line in run.summary["answer"])


def test_intervals_for_day_90_hold_the_truth_about_as_often_as_they_claim():

    ranks = ranks_of_truth(hearts=10, particles=128, seed=1)
    assert ((ranks > 0.05) & (ranks < 0.95)).sum() >= 7
    assert kstest(ranks, "uniform").pvalue > 0.01


@pytest.mark.parametrize("sd", [1e-10, 1e-13])
def test_a_tiny_sd_gives_its_thin_posterior(sd):
    observations = observed(y=(0.3, sd), z=(0.1, 0.1))
    study = study_of(
        lambda t: {"y": t.a + t.b, "z": t.a - t.b}, {"a": [-1, 1], "b": [-1, 1]}, observations, {"use": "smc"}
    )
    draws = myocast.calibrate(study).draws()
    assert ((draws.y - 0.3).std() / sd, draws.z.std() / 0.1) == pytest.approx((1, 1), abs=0.2)
