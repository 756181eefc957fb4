"""The files for a paper are in the run folder, and their numbers are the model's."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit

import myocast
from helpers import cohort, quick_study
from myocast_plugins.cohorts.evaluation.scores import bootstrap_sample
from myocast_plugins.cohorts.tasks import figures

TABLE = cohort().assign(x=lambda table: table.x.mask(table.index < 6), smoker=lambda table: 1 * (table.index % 4 == 0))


def linear_predictor(coefficients):
    terms = TABLE.assign(**{f"sex = {sex}": TABLE.sex == sex for sex in ("female", "male")}, **{"(intercept)": 1})
    return sum(row.coefficient * terms[row.term].fillna(row.if_missing) for row in coefficients.itertuples())


def test_a_training_has_each_figure_alone_its_patients_its_methods_and_the_checklist():
    run = myocast.train(quick_study(TABLE, {"repeats": 2}, diagnosis={"y": "> 32"}, seed=7))
    names = ["y-measured-against-predicted", "y-bland-altman", "y-32-roc", "y-32-calibration", "y-32-decision-curve"]
    for name in names:
        assert (run.folder / f"paper/figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (run.folder / f"paper/figures/{name}.svg").read_text().count('id="axes_') == 1

    patients, ill = run.table("paper/patients").set_index("characteristic"), TABLE[TABLE.y > 32]
    column, men = patients[f"y > 32 (n = {len(ill)})"], (ill.sex == "male").sum()
    assert column["sex = male, n (%)"] == f"{men} ({100 * men / len(ill):.1f})"
    assert column["EF [%], median (IQR)"] == "{:.3g} ({:.3g} to {:.3g})".format(
        *ill["EF [%]"].quantile([0.5, 0.25, 0.75])
    )
    assert column["x, range"] == f"{ill.x.min():.3g} to {ill.x.max():.3g}"
    assert patients["all (n = 120)"][["smoker, n (%)", "x missing, n (%)"]].to_list() == ["30 (25.0)", "6 (5.0)"]

    methods = (run.folder / "paper/methods.txt").read_text()
    for words in "120 patients", "4-fold cross-validation, averaged over 2 repeats", "90% conformal", "the seed 7":
        assert words in methods
    answered = run.table("paper/tripod").set_index("item").answered
    assert answered[["12c", "14", "20c"]].to_list() == ["yes", "no", "not applicable"]
    assert run.table("paper/y-32-calibration").rows.sum() == run.table("paper/y-coverage").rows.sum() == 120
    assert linear_predictor(run.table("paper/coefficients")).to_numpy() == pytest.approx(myocast.predict(run, TABLE).y)

    other = myocast.validate(run, TABLE, by="sex", report=False)
    assert other.table("paper/tripod").set_index("item").answered[["14", "20c"]].to_list() == ["partly", "yes"]
    assert not (other.folder / "paper/figures").exists()


def test_the_coefficients_give_a_classifiers_probabilities_and_a_cox_models_risks():
    run = myocast.train(quick_study(TABLE, task="classification", diagnosis={"y": "> 32"}), report=False)
    probability = expit(linear_predictor(run.table("paper/coefficients")))
    assert probability.to_numpy() == pytest.approx(myocast.predict(run, TABLE).y_probability)

    table = TABLE.assign(t=60 - TABLE.y, y=1 * (TABLE.index % 3 > 0))
    run = myocast.train(quick_study(table, task="survival", time="t", horizons=25), report=False)
    baseline = run.table("paper/baseline-hazard").set_index("time").event[25]
    risk = 1 - np.exp(-baseline * np.exp(linear_predictor(run.table("paper/coefficients"))))
    assert risk.to_numpy() == pytest.approx(myocast.predict(run, TABLE).y_risk_25)


def test_a_model_that_is_not_linear_in_its_coefficients_has_no_table_of_them():
    other_link = {"use": "sklearn.linear_model.SGDClassifier", "params": {"loss": "modified_huber", "alpha": 1}}
    for predictor in {"use": "mlp"}, other_link:
        study = quick_study(TABLE.assign(y=TABLE.y > 32), task="classification", predictor=predictor)
        run = myocast.train(study, report=False)
        assert "paper/methods.txt" in run.summary["holds"] and "paper/coefficients.csv" not in run.summary["holds"]


def test_a_small_risk_is_not_drawn_on_0_to_1():
    rng = np.random.default_rng(0)
    risk = rng.uniform(0.02, 0.16, 2000)
    observed = 1.0 * (rng.random(2000) < risk)
    sample, (left, right) = bootstrap_sample(observed, np.zeros(2000), np.arange(2000), 0), Figure().subplots(2)
    table = figures.calibration_table(sample, observed, risk, figures.risk_groups(risk, 2000))
    figures.calibration_curve(table, "share", left)
    figures.decision_curve(sample, observed, risk, right)
    assert max(*left.get_xlim(), *left.get_ylim(), *right.get_xlim()) < 0.3


def test_several_horizons_are_forecast_and_drawn_after_the_patients_history():
    rng = np.random.default_rng(0)
    visits = pd.DataFrame({"id": range(60), "start": rng.normal(60, 8, 60)}).merge(
        pd.DataFrame({"t": range(9)}), how="cross"
    )
    visits["y"] = visits.pop("start") - 2 * visits.t + rng.normal(0, 0.5, len(visits))
    progression = {"time": "t", "unit": "years", "horizon": [5, 2]}
    run = myocast.train(quick_study(visits, progression=progression), report=False)
    assert run.table("predictions").groupby(["target", "horizon"]).size().to_dict() == {
        ("y_2y", 2): 420,
        ("y_5y", 5): 300,
    }

    history = visits[:4]
    predicted = myocast.predict(run, history).iloc[-1]
    assert predicted.y_2y == pytest.approx(history.y[3] - 4, abs=1.5)
    assert predicted.y_5y == pytest.approx(history.y[3] - 10, abs=1.5)
    assert {"y_2y_probability", "y_5y_probability"} < set(myocast.predict(run, history, diagnosis="y < 50"))
    page = myocast.explain(run, history)
    drawn = page.table("figures/timeline")
    assert drawn.time.to_list() == [-3, -2, -1, 0, 2, 5]
    assert drawn.value.to_list() == pytest.approx([*history.y, predicted.y_2y, predicted.y_5y])
    assert drawn.upper.iloc[-1] == pytest.approx(predicted.y_5y_upper)
    assert "Patient 0 over time" in page.report.read_text() and "raised" not in page.report.read_text()
    assert set(myocast.validate(run, visits[visits.t < 4], report=False).summary["targets"]) == {"y_2y"}
