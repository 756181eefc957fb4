"""A predictor that asks for named columns gets the user's names, units and categories."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from attrs import frozen
from sklearn.dummy import DummyRegressor

import myocast
from helpers import cohort, quick_study, scores
from myocast.contracts import Predictor
from myocast_plugins.cohorts.model.saved import load_trained

pytestmark = pytest.mark.usefixtures("no_report")
SEEN = []


class Recording(DummyRegressor):
    def predict(self, inputs):
        SEEN.append(inputs)
        return super().predict(inputs)


@frozen
class Named(Predictor):
    named_columns = True

    def estimator(self, task, params, seed):
        return Recording()


def test_an_estimator_sees_names_units_and_the_same_levels_without_gaps(isolated_registry):
    myocast.register("named", Named)
    table = cohort().assign(x=lambda table: table.x.mask(table.index < 10))
    run = myocast.train(quick_study(table, predictor={"use": "named"}, learn_from_missing=["x"]))
    new = pd.DataFrame({"sex": ["MALE", "other", None], "x": [1.5, np.nan, 0], "EF [%]": [61.0, 35, 70]})
    myocast.predict(run, new, trust=True)
    commonest = table.sex.mode()[0]
    assert SEEN[-1].to_dict("list") == {
        "EF [%]": [61, 35, 70],
        "sex": ["male", commonest, commonest],
        "x": [1.5, table.x.median(), 0],
        "x (missing)": [0, 1, 0],
    }
    assert {tuple(inputs.sex.cat.categories) for inputs in SEEN} == {("female", "male")}


@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("use", ["gbdt", "catboost"])
def test_boosted_trees_split_on_categories_and_are_saved_and_explained(use, task):
    table = cohort(240).assign(site=[f"site {n % 8}" for n in range(240)])
    effect = np.where(table.index % 2, 8, -8)  # so that the levels' order says nothing
    table["y"] += effect
    keys = {"task": task, "diagnosis": {"y": "> 32"}, "augmenter": [{"use": "virtual-patients"}]}
    run = myocast.train(quick_study(table, {"folds": 2}, predictor={"use": use, "named_columns": True}, **keys))
    assert scores(run)["AUC"] > 0.93
    estimator = load_trained(run, False).models[0].estimator
    if use == "gbdt":
        assert "cat_threshold=" in Path(run.folder, "model/0/lightgbm.txt").read_text()
    else:
        assert [estimator.feature_names_[place] for place in estimator.get_cat_feature_indices()] == ["sex", "site"]

    new = table[:8].assign(site=[*table.site[:7], "elsewhere"])
    predicted = myocast.predict(run, new)
    assert predicted.unfamiliar_reason[7] == "site has a new category"
    wide = myocast.explain(run, new).table("shap").pivot(index="row", columns="feature", values="contribution")
    assert wide.sum(axis=1).to_numpy() == pytest.approx(predicted["y" if task == "regression" else "y_probability"])
    assert (np.sign(wide.site[:7]) == np.sign(effect[:7])).all()
