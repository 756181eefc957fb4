"""The conformance suite of tasks. Each check is named after the property that it tests."""

import re
from functools import cache

import numpy as np
import pandas as pd

import myocast
from myocast.contracts import PredictionTask
from myocast.runs import Run
from myocast.testing.registering import as_table
from myocast.testing.simulators import Suite


def _table(estimator_task: str, rows: int = 120) -> pd.DataFrame:
    """`y` follows `signal`. It is a positive number or, for a classifier, 0 or 1."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["idle", "signal"])
    y = 20 + 3 * table["signal"] + rng.normal(size=rows)
    return table.assign(y=(y > 20).astype(int) if estimator_task == "classification" else y)


def task(
    component: PredictionTask, table: pd.DataFrame | None = None, target: str = "y", predictor: str = "linear"
) -> Suite:
    """The table's other columns must predict its `target` well. `predictor` names one that suits the task."""
    data = _table(component.target_type.estimator_task) if table is None else table.reset_index(drop=True)

    def train(rows: pd.DataFrame, report: bool) -> tuple[Run, pd.DataFrame]:
        evaluation = {"folds": 3, "inner_folds": 2, "trials": 3}
        study = {"data": rows, "targets": [target], "predictor": {"use": predictor}, "evaluation": evaluation}
        with as_table(component) as options:
            use = options.pop("use")
            run = myocast.train(study | {"task": use, **options}, report=report)
            features = rows[run.summary["targets"][target]["features"]]
            halves = [myocast.predict(run, part) for part in (features[:7], features[7:])]
            return run, pd.concat([myocast.predict(run, features), *halves], keys=["whole", "part", "part"])

    trained = cache(lambda: train(data, report=True))

    def main_score(run: Run) -> "pd.Series":
        return run.table("scores").iloc[0]

    def scores_a_signal_above_noise() -> None:
        run = trained()[0]
        features = run.summary["targets"][target]["features"]
        shuffled = data.assign(**data[features].sample(frac=1, random_state=0).reset_index(drop=True))
        real, noise = main_score(run), main_score(train(shuffled, report=False)[0])
        higher = component.target_type.higher_is_better
        assert real["value"] > noise["upper"] if higher else real["value"] < noise["lower"], real["metric"]

    def scores_vary_with_the_resamples() -> None:
        score = main_score(trained()[0])
        assert score["lower"] < score["value"] < score["upper"], "use the sample's weights, as `Sample.mean` does"

    def predicts_every_row_out_of_fold() -> None:
        predictions = trained()[0].table("predictions").dropna(subset="predicted")
        assert set(predictions["row"]) == set(np.flatnonzero(data[target].notna()))

    def rows_do_not_depend_on_each_other() -> None:
        predicted = trained()[1]
        pd.testing.assert_frame_equal(predicted.loc["whole"], predicted.loc["part"])

    def draws_its_report_from_the_folder() -> None:
        page = trained()[0].report.read_text(encoding="utf-8")
        fault = re.search(r"raised \w+:.*", page)  # a page shows a fault in place of the part that has it
        assert not fault, fault[0]

    return [
        scores_a_signal_above_noise,
        scores_vary_with_the_resamples,
        predicts_every_row_out_of_fold,
        rows_do_not_depend_on_each_other,
        draws_its_report_from_the_folder,
    ]
