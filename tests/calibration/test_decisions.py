"""Errors beyond the plain normal one, the evidence, and what to measure and do next: each against a known answer."""

import base64
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import myocast
from helpers import observed, study_of

NORMAL = {"range": [-12, 12], "prior": "normal", "mean": 0, "sd": 2}
SMC = {"use": "smc", "particles": 2048, "draws": 1024}


def fit(function, vary, observations, out=None, report=False, **options):
    return myocast.calibrate(study_of(function, vary, observations, SMC | options), out, report=report)


def identity(table):
    return {"y": table.a}


def miss(table):
    return {"y": table.a, "loss": (table.dose - table.a) ** 2}


def plane(table):
    return {"u": table.a + table.b, "v": table.a, "w": table.b, "goal": table.a + 0.3 * table.b}


def posterior(grid, density):
    weights = density / density.sum()
    mean = weights @ grid
    return pytest.approx([mean, np.sqrt(weights @ (grid - mean) ** 2)], abs=0.07)


def test_the_evidence_of_a_gaussian_problem_in_one_stage_or_two():
    exact = stats.multivariate_normal([0, 0], [[8.01, 4], [4, 4.04]]).logpdf([3, -1])
    study = study_of(plane, {"a": NORMAL, "b": NORMAL}, observed(u=(3, 0.1), v=(-1, 0.2)), SMC)
    joint = myocast.calibrate(study, report=False)
    study["stage"] = [study["stage"][0] | {"observations": observed(u=(3, 0.1))}]
    study["stage"].append({"name": "more", "observations": observed(v=(-1, 0.2))})
    staged = myocast.calibrate(study, report=False)
    table = myocast.compare([joint, staged])
    assert table.log_evidence.tolist() == pytest.approx([exact, exact], abs=0.05)
    assert table.error.between(0.002, 0.05).all()


def test_the_evidence_counts_both_of_two_peaks_and_no_failed_run():
    def folded(table):
        return {"y": table.a.abs().where(table.a < 8)}

    run = fit(folded, {"a": [-10, 10]}, observed(y=(3, 0.1)), particles=512, draws=8)
    assert run.summary["stages"][0]["log_evidence"] == pytest.approx(np.log(2 / 20), abs=0.15)


def test_the_evidence_picks_the_true_growth_law():
    outputs = [f"{name}@{day}" for name in ("LVEDV", "LVM") for day in (10, 40)]
    dog = {"preset": "jones-2024", "set": {"rmvb@0": 0.5}}
    truth = myocast.simulate(outputs=outputs, **dog).iloc[0]
    observations = observed(**{name: (truth[name], 0.02 * truth[name]) for name in outputs})
    runs = []
    for law, rate in ("transverse", {"tau_f_plus": [1, 50]}), ("sigmoid-isotropic", {"fgmax_f_plus": [0.001, 0.2]}):
        stage = {"name": "growth", "vary": rate, "observations": observations}
        study = {"simulator": dog | {"law": law}, "calibrator": {"use": "smc", "particles": 64, "draws": 8}}
        runs.append(myocast.calibrate(study | {"stage": [stage]}, law, report=False))
    table = myocast.compare(runs[::-1])
    assert table.run[0] == "transverse" and table.probability[0] > 0.99


def test_runs_on_other_data_or_without_evidence_are_not_compared():
    one, other = (fit(identity, {"a": NORMAL}, observed(y=(mean, 1)), particles=64, draws=8) for mean in (0, 1))
    with pytest.raises(myocast.InputError, match="not fitted to the same data: see y"):
        myocast.compare([one, other])
    rough = myocast.calibrate(
        study_of(identity, {"a": NORMAL}, observed(y=(0, 1)), {"use": "least-squares"}), report=False
    )
    with pytest.raises(myocast.InputError, match="no evidence"):
        myocast.compare([one, rough])


def test_replicates_with_an_estimated_error_give_students_posterior():
    values = np.array([3.1, 0.2, 5.5, -1.0, 2.4, 4.4, 1.7, 6.0])
    rows = [{"output": "y", "mean": value, "sd": 0.5, "replicate": k} for k, value in enumerate(values)]
    run = fit(identity, {"a": [-20, 20]}, rows, "run", True, error_scale=[0.5, 50])
    exact = stats.t(7, values.mean(), stats.sem(values))
    assert run.draws().a.quantile([0.1, 0.5, 0.9]).tolist() == pytest.approx(exact.ppf([0.1, 0.5, 0.9]), abs=0.15)
    sd = np.sqrt(7 * values.var(ddof=1) / stats.chi2(7).median())
    assert run.summary["stages"][0]["error_scale"] == pytest.approx(sd / 0.5, rel=0.15)
    assert "is missing" not in run.report.read_text()
    assert myocast.forecast(run, outputs=["y"], trust=True, report=False).summary["draws"] == 1024


@pytest.mark.parametrize(("likelihood", "error"), [("normal", stats.norm), ("student-t", stats.t(4))])
def test_values_beyond_detection_limits(likelihood, error):
    rows = [
        {"output": "y", "mean": 1, "sd": 0.5, "censored": "below", "replicate": 1},
        {"output": "y", "mean": -1, "sd": 1, "censored": "above", "replicate": 2},
    ]
    run = fit(identity, {"a": NORMAL}, rows, report=likelihood == "normal", likelihood=likelihood)
    grid = np.linspace(-12, 12, 4001)
    density = stats.norm(0, 2).pdf(grid) * error.cdf((1 - grid) / 0.5) * error.sf(-1 - grid)
    assert [run.draws().a.mean(), run.draws().a.std()] == posterior(grid, density)
    assert run.summary["stages"][0]["log_evidence"] == pytest.approx(np.log(np.trapezoid(density, grid)), abs=0.05)
    with pytest.raises(myocast.InputError, match="takes no censored values"):
        myocast.calibrate(study_of(identity, {"a": [0, 1]}, rows))


def test_a_whole_number_parameter():
    def repeated(table):
        return {"y": [len(range(count)) for count in table.n]}  # which a float would break

    draws = fit(repeated, {"n": {"range": [1, 4], "whole": True}}, observed(y=(1.5, 1))).draws()
    density = stats.norm(1.5).pdf([1, 2, 3, 4])
    shares = draws.n.value_counts(normalize=True).sort_index()
    assert shares.index.tolist() == [1, 2, 3, 4]
    assert shares.tolist() == pytest.approx(density / density.sum(), abs=0.05)
    with pytest.raises(myocast.InputError, match="whole bounds"):
        fit(repeated, {"n": {"range": [1, 4.5], "whole": True}}, observed(y=(1.5, 1)))


def test_the_ranking_of_measurements_agrees_with_refitting():
    vary, known = {"a": NORMAL, "b": NORMAL}, observed(u=(1, 2))
    run = fit(plane, vary, known)
    table = myocast.suggest(run, "goal", ["w=0.5", "v=0.5", "u + w=3"], trust=True)
    assert table.measurement.tolist()[0] == "v"
    # In a linear problem the posterior's width does not depend on the result, so one refit tells it.
    refitted = [
        fit(plane, vary, known + observed(**{row.measurement: (0, row.sd)})).draws() for row in table.itertuples()
    ]
    widths = [(draws.a + 0.3 * draws.b).std() for draws in refitted]
    assert table.target_sd_after.tolist() == pytest.approx(widths, rel=0.1)
    with pytest.raises(myocast.InputError, match="positive SD"):
        myocast.suggest(run, "goal", ["w"], trust=True)


def test_a_calibrated_runs_uncertainty_comes_from_what_the_data_left_open():
    run = fit(plane, {"a": NORMAL, "b": NORMAL}, observed(v=(1, 0.3)))
    shares = myocast.explain(run, options={"outputs": "goal"}, trust=True).table("sources").set_index("parameter").share
    variances = np.array([1 / (1 / 4 + 1 / 0.09), 0.09 * 4])  # under the prior, `a` would explain 92%
    assert shares[["a", "b"]].tolist() == pytest.approx(variances / variances.sum(), abs=0.06)


def test_a_sweep_gives_each_values_outcome_and_chance_of_being_best():
    study = study_of(miss, {"a": [0, 10]}, observed(y=(5, 1)), SMC)
    study["simulator"]["set"] = {"dose": 0}
    run = myocast.calibrate(study, report=False)
    asked = {"scenario": "drug:dose={mg}", "sweep": "mg=3,5,7", "trust": True}
    forecast = myocast.forecast(run, best="lowest loss", **asked)
    best = forecast.table("best").set_index("scenario")
    expected = {"unchanged": 0, "drug mg=3": 0.159, "drug mg=5": 0.683, "drug mg=7": 0.159}
    assert best.chance_best.to_dict() == pytest.approx(expected, abs=0.04)
    assert best["median"]["drug mg=5"] == pytest.approx(0.455, abs=0.08)
    page = forecast.report.read_text()
    assert page.index("lowest loss is drug mg=5") < page.index("chance of being best") < page.index("Outcomes")
    for wrong, complaint in ({"sweep": ()}, "give its values"), ({"scenario": "drug:dose=1"}, "changes nothing"):
        with pytest.raises(myocast.InputError, match=complaint):
            myocast.forecast(run, **asked | wrong)
    with pytest.raises(myocast.InputError, match="'highest' or 'lowest'"):
        myocast.forecast(run, best="loss", **asked)


def test_a_reports_figures_are_also_files_and_go_with_the_run():
    study = study_of(identity, {"a": [0, 1]}, observed(y=(0.5, 0.1)), {"use": "least-squares", "draws": 16})
    run = myocast.calibrate(study, "run")
    figures = sorted(Path("run/figures").iterdir())
    assert [file.name for file in figures] == ["01-fit-to-the-observations.png", "02-what-the-data-pin-down.png"]
    assert all(base64.b64encode(file.read_bytes()).decode() in run.report.read_text() for file in figures)
    myocast.calibrate(study, "run", overwrite=True, report=False)
    assert not Path("run/figures").exists()
