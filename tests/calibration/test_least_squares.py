import numpy as np
import pytest

import myocast
from helpers import observed, study_of

NORMAL = {"range": [-50, 50], "prior": "normal", "mean": 1, "sd": 2}


def fit(function, vary, observations, draws=4000, **stage):
    return myocast.calibrate(
        study_of(function, vary, observations, {"use": "least-squares", "draws": draws}, **stage), "run"
    )


def test_a_linear_model_gives_the_conjugate_posterior():
    run = fit(lambda t: {"u": t.a + t.b, "v": t.a}, {"a": NORMAL, "b": NORMAL}, observed(u=(5, 0.5), v=(0, 1)))
    design = np.array([[1, 1], [1, 0]]) / [[0.5], [1]]
    covariance = np.linalg.inv(design.T @ design + np.eye(2) / 4)
    mean = covariance @ (design.T @ [10, 0] + 1 / 4)
    assert run.table("fit/best")[["a", "b"]].iloc[0].tolist() == pytest.approx(mean, abs=1e-3)
    assert run.draws()[["a", "b"]].mean().tolist() == pytest.approx(mean, abs=0.05)
    assert run.draws()[["a", "b"]].cov().to_numpy() == pytest.approx(covariance, abs=0.06)


def test_draws_follow_a_curved_ridge():
    run = fit(lambda t: {"y": t.b - 0.1 * t.a**2}, {"a": NORMAL, "b": NORMAL}, observed(y=(1, 0.2)))
    assert run.draws().a.std() > 1.4
    assert run.draws().y.std() < 0.3  # along the tangent it would be 0.55


def test_no_draw_fails_or_breaks_a_limit():
    def fragile(table):
        return {"y": table.a.where(table.a < 0.7), "z": table.a}

    draws = fit(fragile, {"a": [0, 1]}, observed(y=(0.55, 0.1)), limits={"z": [0.4, 1]}).draws()
    assert draws.verified.all()
    assert 0.4 <= draws.a.min() < 0.42 and 0.68 < draws.a.max() < 0.7


def test_what_it_cannot_do_is_said():
    with pytest.raises(myocast.InputError, match="takes no budget"):
        fit(lambda t: {"y": t.a}, {"a": [0, 1]}, observed(y=(0.5, 0.1)), budget=100)
    with pytest.raises(myocast.NoResult, match="meets the limits"):
        fit(lambda t: {"y": t.a}, {"a": [0, 1]}, observed(y=(0.5, 0.1)), limits={"y": [2, 3]})
