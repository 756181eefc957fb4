"""Refusing a feature that gives a target away."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from myocast.contracts import Array, PredictionTarget
from myocast.errors import InputError
from myocast.tables import plain_name
from myocast_plugins.cohorts.data.inputs import Inputs

FEW_VALUES = 10  # a target with fewer is in effect a set of classes
MEASURES_THE_TARGET = 0.95  # a correlation


def refuse_leaks(
    inputs: Inputs, targets: list[PredictionTarget], values: Mapping[str, Array], named: Collection[str]
) -> None:
    """Raise an InputError for a feature that is derived from a target. The study lists the `named` ones by name."""
    # Today's value of a target, and its history, may well rank the patients as its follow-up does.
    current = [name for one in targets if one.follows for name in (one.follows, *inputs.derived.get(one.follows, ()))]
    features = inputs.rows.drop(columns=current, errors="ignore")
    for target in targets:
        for _, observed in pd.DataFrame(values[target.name]).items():
            _refuse_copies(features, target, observed, named)
            if not inputs.visits:
                _refuse_measurements(inputs, target, observed)


def _refuse_copies(
    features: pd.DataFrame, target: PredictionTarget, observed: "pd.Series[float]", named: Collection[str]
) -> None:
    for name, feature in features.items():
        if gives_away(feature, observed, target.column.kind == "category", plain_name(name) in named):
            advice = "Put it under `exclude`"
            if observed.nunique() < FEW_VALUES:
                advice += ", or name it under [features] if it is not"
            raise InputError(
                f"the feature {name!r} orders the patients exactly as the target {target.name!r} does, so one is"
                f" derived from the other. {advice}"
            )


def _refuse_measurements(inputs: Inputs, target: PredictionTarget, observed: "pd.Series[float]") -> None:
    for result in inputs.joined:
        for name, measured in result.features.measured.items():
            if (
                abs(pd.concat([measured, observed], axis=1).corr(min_periods=10).to_numpy()[0, 1])
                >= MEASURES_THE_TARGET
            ):
                raise InputError(
                    f"a featurizer's {name} is in effect the target {target.name!r}, and features that are derived"
                    " from a target are refused"
                )


def gives_away(feature: "pd.Series[float]", target: "pd.Series[float]", is_class: bool, named: bool) -> bool:
    """Whether it orders the patients exactly as the target does: a copy, a logarithm, or a cut."""
    both = (feature.notna() & target.notna()).to_numpy()
    x, y = feature.to_numpy()[both], target.to_numpy()[both]
    (_, x_codes, x_counts), (_, y_codes, y_counts) = (
        np.unique(v, return_inverse=True, return_counts=True) for v in (x, y)
    )
    if len(x) < 20 or len(x) - max(x_counts.max(), y_counts.max()) < 6:  # so few rows could agree by chance
        return False
    pairs = len(np.unique(np.ravel_multi_index((x_codes, y_codes), (len(x_counts), len(y_counts)))))
    if pairs > max(len(x_counts), len(y_counts)):
        return False  # neither is a function of the other, as when only the sick are treated but not all of them
    if len(x_counts) == len(y_counts) and (is_class or len(y_counts) < FEW_VALUES):
        return True  # the same classes by other names
    if (is_class or len(y_counts) < FEW_VALUES) and (named or len(x) < 50):
        return False  # a good feature may well separate a few classes
    return any((np.diff(signed[np.lexsort((signed, y))]) >= 0).all() for signed in (x, -x))
