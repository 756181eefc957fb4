"""A summary of a cohort's features and targets, which a model saves to show how another cohort differs."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from attrs import asdict, frozen

from myocast.contracts import PredictionTarget
from myocast.tables import Column
from myocast_plugins.cohorts.data.examples import Examples


@frozen
class Summary:
    """Of a number, or of whether a category has one level. A variable without any value has no mean and no SD."""

    mean: float | None
    sd: float | None
    missing: float  # a share


def profile(rows: pd.DataFrame, columns: Mapping[str, Column]) -> dict[str, Summary]:
    variables = {}
    for name in rows.columns:
        values, levels = rows[name], columns[name].levels
        if columns[name].kind != "category":
            variables[name] = values
            continue
        for code, level in enumerate(levels):
            if len(levels) != 2 or code:
                variables[f"{name} = {level}"] = (values == code).astype(float).mask(values.isna())
    return {name: _summary(values) for name, values in variables.items()}


def target_profile(examples: Examples, targets: Sequence[PredictionTarget]) -> dict[str, Summary]:
    found = {}
    for target in targets:
        ideal = target.ideal_outputs(examples.labels(target)[examples.labelled(target)])
        for place, (_, quantity) in target.explained_outputs().items():
            found[f"{quantity} (target)"] = _summary(pd.Series(ideal[:, place]))
    return found


def _summary(values: "pd.Series[float]") -> Summary:
    if not values.count():
        return Summary(None, None, 1)
    return Summary(float(values.mean()), float(values.std(ddof=0)), float(values.isna().mean()))


def differences(training: Mapping[str, Summary], new: Mapping[str, Summary]) -> pd.DataFrame:
    """Both cohorts' summaries, with the standardised mean difference (SMD) of each variable, the largest first."""
    names = [name for name in training if name in new]
    before, now = (
        pd.DataFrame([asdict(own[name]) for name in names], columns=["mean", "sd", "missing"], dtype=float)
        for own in (training, new)
    )
    pooled = ((before["sd"] ** 2 + now["sd"] ** 2) / 2) ** 0.5
    table = pd.concat([before.add_prefix("training "), now.add_prefix("new ")], axis=1)
    table.insert(0, "variable", names)
    table["SMD"] = ((now["mean"] - before["mean"]) / pooled).mask(now["mean"] == before["mean"], 0)
    return table.sort_values("SMD", key=np.abs, ascending=False, kind="stable").reset_index(drop=True)
