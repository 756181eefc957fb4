import numpy as np
import pandas as pd
import pytest
from attrs import frozen
from scipy import stats

import myocast
from helpers import cohort, observed, quick_study, study_of
from myocast import testing
from myocast.contracts import Likelihood
from myocast.options import option
from myocast_plugins.calibration.likelihoods import Normal, StudentT

GRID = np.linspace(-5, 15, 20_001)
DATA = {"x": (0, 1), "y": (1, 1), "z": (9, 1)}


@frozen
class Laplace(Likelihood):
    """It declares no bound, and its log density is above 0 for a small SD."""

    source: str = option("", help="stands for an option that runs code", code=True)

    def log_density(self, observed, simulated, sd):
        return stats.laplace.logpdf(observed, simulated, sd)


@pytest.fixture(autouse=True)
def laplace(isolated_registry):
    myocast.register("laplace", Laplace)


def test_the_built_in_densities_are_scipys():
    observed, simulated, sd = np.array([1.0, 5]), np.array([[0.0, 5], [9, -40]]), np.array([0.5, 3])
    assert Normal().log_density(observed, simulated, sd) == pytest.approx(stats.norm.logpdf(observed, simulated, sd))
    assert StudentT(3).log_density(observed, simulated, sd) == pytest.approx(stats.t.logpdf(observed, 3, simulated, sd))


def posterior_draws(data, **calibrator):
    calibrator = {"use": "smc", "draws": 1000, "particles": 2000, "runs": 20, **calibrator}
    study = study_of(lambda t: dict.fromkeys(data, t.a), {"a": [-5, 15]}, observed(**data), calibrator)
    return myocast.calibrate(study, report=False).draws().a


def assert_follows(draws, log_density):
    mass = np.cumsum(np.exp(log_density - log_density.max()))
    assert stats.kstest(np.interp(draws, GRID, mass / mass[-1]), "uniform").statistic < 0.06


@pytest.mark.parametrize("emulate", [False, True])
def test_smc_gives_the_posterior_under_student_t_errors(emulate):
    draws = posterior_draws(DATA, likelihood={"use": "student-t", "df": 3}, emulate=emulate)
    assert_follows(draws, sum(stats.t.logpdf(mean, 3, GRID, sd) for mean, sd in DATA.values()))


def test_a_typical_value_stays_normal():
    draws = posterior_draws(DATA, likelihood="student-t", typical=["z"])
    assert_follows(draws, stats.t.logpdf(0, 4, GRID) + stats.t.logpdf(1, 4, GRID) + stats.norm.logpdf(9, GRID))
    with pytest.raises(myocast.InputError, match="unknown observation in `typical`: 'w'"):
        posterior_draws(DATA, typical=["w"])


def test_a_likelihood_without_a_bound_is_never_rejected_early():
    data = {"x": (0, 0.02), "y": (0.03, 0.02)}
    draws = posterior_draws(data, likelihood="laplace")
    assert_follows(draws, sum(stats.laplace.logpdf(mean, GRID, sd) for mean, sd in data.values()))
    assert draws.nunique() > 900


@pytest.mark.parametrize(
    ("likelihood", "message"),
    [("student", "Did you mean 'student-t'"), ({"use": "student-t", "df": 0}, "likelihood: df is 0")],
)
def test_a_bad_likelihood_is_refused(likelihood, message):
    with pytest.raises(myocast.InputError, match=message):
        posterior_draws(DATA, likelihood=likelihood)
    with pytest.raises(myocast.InputError, match=message):
        myocast.features({"LVEDV": [120]}, "twin", likelihood=likelihood)


def thrice(table):
    return dict.fromkeys(DATA, table.a)


def test_a_twin_and_its_run_have_one_error_model():
    options = {"simulator": {"use": "function", "target": thrice}, "vary": {"a": [-5, 15]}, "typical": {"x": (2, 2)}}
    options |= {"likelihood": "student-t", "draws": 1000, "errors": dict.fromkeys(DATA, 1)}
    patient = pd.DataFrame({"x": [0.0], "y": 1.0, "z": 3.8})
    log_density = sum(stats.t.logpdf(value, 4, GRID) for value in patient.iloc[0]) + stats.norm.logpdf(2, GRID, 2)
    twin = myocast.features(patient, "twin", run="run", **options).iloc[0]
    expected = np.quantile(GRID, [0.05, 0.5, 0.95], weights=np.exp(log_density), method="inverted_cdf")
    assert twin[["twin_a_lower", "twin_a", "twin_a_upper"]].tolist() == pytest.approx(expected, abs=0.1)
    run = myocast.calibrate(myocast.patient_study(patient, "twin", **options), options={"calibrator.draws": 1000})
    assert_follows(run.draws().a, log_density)
    assert list(myocast.load("run").draws()) == ["a", "x", "y", "z", "1 * x", "verified"]


def test_an_outlier_moves_a_heavy_tailed_twin_less():
    patient = {"LVEDV": [130], "LVESV": [55], "SBP": [120], "DBP": [75], "MAP": [90], "LVIDd": [80], "hr": [70]}
    normal, heavy = (
        myocast.features(patient, "twin", outputs=["LVEDV"], likelihood=name).iloc[0]
        for name in ("normal", "student-t")
    )
    assert abs(heavy["twin_LVEDV"] - 130) < abs(normal["twin_LVEDV"] - 130) / 2


@pytest.mark.parametrize(("source", "needs_trust"), [("", False), ("model.py", True)])
def test_a_saved_model_needs_trust_only_if_its_likelihood_runs_code(source, needs_trust):
    table = cohort(16).assign(LVEDV=np.linspace(100, 200, 16))
    twin = {"use": "twin", "draws": 20, "likelihood": {"use": "laplace", "source": source}}
    run = myocast.train(quick_study(table, featurizer=[twin]), "model")
    if needs_trust:
        with pytest.raises(myocast.InputError, match="--trust"):
            myocast.predict(run, table[:1])
    assert len(myocast.predict(run, table[:1], trust=needs_trust)) == 1


@frozen
class Unnormalised(Normal):
    def log_density(self, observed, simulated, sd):
        return -0.5 * ((observed - simulated) / sd) ** 2


@frozen
class Overconfident(Normal):
    def upper_bound(self, observed, sd):
        return super().upper_bound(observed, sd) - 1


@pytest.mark.parametrize(
    ("likelihood", "failing"),
    [
        (Laplace(), []),
        (Unnormalised(), ["Unnormalised-integrates_to_one", "Unnormalised-has_tails_that_agree_with_its_density"]),
        (Overconfident(), ["Overconfident-stays_below_its_upper_bound"]),
    ],
)
def test_the_conformance_suite_finds_a_broken_likelihood(likelihood, failing):
    failed = []
    for check in testing.checks(likelihood):
        try:
            check()
        except AssertionError:
            failed.append(check.name)
    assert failed == failing
