"""The tables that sum up a forecast. Each takes the scenarios' results, which have a row for each draw."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from myocast_plugins.calibration.forecast.scenarios import UNCHANGED
from myocast_plugins.calibration.observables import Observable

Results = Mapping[str, pd.DataFrame]
SPREAD = ["median", "lower", "upper"]


def spread(values: pd.DataFrame) -> np.ndarray:
    """[column, SPREAD], of the values that are there."""
    ordered = np.sort(values.to_numpy(float), axis=0)  # NaN comes last
    places = np.outer([0.5, 0.05, 0.95], np.maximum(values.count().to_numpy() - 1, 0))
    below, above = (np.take_along_axis(ordered, bound(places).astype(int), axis=0) for bound in (np.floor, np.ceil))
    return (below + (above - below) * (places % 1)).T


def outcomes(results: Results, outputs: Sequence[str]) -> pd.DataFrame:
    spreads = np.stack([spread(result[list(outputs)]) for result in results.values()], axis=1)
    keys = pd.MultiIndex.from_product([outputs, list(results)], names=["output", "scenario"])
    return pd.DataFrame(spreads.reshape(-1, len(SPREAD)), keys, SPREAD).reset_index()


def chances(results: Results, truths: Sequence[tuple[Observable, Mapping[str, np.ndarray]]]) -> pd.DataFrame:
    """`probability` is among the draws that ran. `lower` counts the failed ones against, and `upper` for.

    `truths` has each condition, with whether it holds in each draw of each scenario.
    """
    rows = []
    for chance, holds in truths:
        assert chance.expression
        text = chance.expression.text
        for scenario, result in results.items():
            # A draw that fails on a later day still has the values that the condition needs.
            ran = result[list(chance.outputs)].notna().all(axis=1).to_numpy()
            true, failed, draws = int((holds[scenario] & ran).sum()), int((~ran).sum()), len(result)
            share = true / ran.sum() if ran.any() else np.nan
            rows.append([text, scenario, share, true / draws, (true + failed) / draws, true, failed, draws])
    return pd.DataFrame(
        rows, columns=["chance", "scenario", "probability", "lower", "upper", "true", "failed", "draws"]
    )


def differences(results: Results, outputs: Sequence[str]) -> pd.DataFrame:
    """Each scenario minus `unchanged`, within each draw that ran in both."""
    parts = []
    for scenario in [scenario for scenario in results if scenario != UNCHANGED]:
        change = results[scenario][list(outputs)] - results[UNCHANGED][list(outputs)]
        pairs = change.count()
        part = pd.DataFrame(spread(change), change.columns, SPREAD)
        part = part.assign(share_lower=(change < 0).sum() / pairs, share_higher=(change > 0).sum() / pairs, pairs=pairs)
        part.insert(0, "scenario", scenario)
        parts.append(part.rename_axis("output").reset_index())
    return pd.concat(parts, ignore_index=True)


def against(results: Results, observations: pd.DataFrame) -> pd.DataFrame:
    """`z` is the median's distance from the observation, in its SDs. Beyond 2 it is a miss."""
    rows = []
    for scenario, result in results.items():
        for name, mean, sd in observations[["mean", "sd"]].itertuples():
            band = spread(result[[name]])[0]
            z = (band[0] - mean) / sd
            within = ((result[name].dropna() - mean).abs() <= 2 * sd).mean()
            verdict = (
                "no result" if np.isnan(z) else "hit" if abs(z) <= 2 else f"miss: too {'low' if z < 0 else 'high'}"
            )
            rows.append([name, scenario, mean, sd, *band, z, within, verdict])
    return pd.DataFrame(rows, columns=["output", "scenario", "observed", "sd", *SPREAD, "z", "within_2_sd", "verdict"])
