"""The tables that sum up a forecast. Each takes the scenarios' results, which have a row for each draw."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from myocast.contracts import OK
from myocast.workflows.forecast.chances import Chance
from myocast.workflows.forecast.scenarios import UNCHANGED

Results = Mapping[str, pd.DataFrame]
SPREAD = ["median", "lower", "upper"]


def _spread(values: "pd.Series[float]") -> list[float]:
    return list(values.quantile([0.5, 0.05, 0.95]))


def outcomes(results: Results, outputs: Sequence[str]) -> pd.DataFrame:
    rows = [[name, scenario, *_spread(result[name])] for name in outputs for scenario, result in results.items()]
    return pd.DataFrame(rows, columns=["output", "scenario", *SPREAD])


def chances(results: Results, conditions: Sequence[Chance]) -> pd.DataFrame:
    """`probability` is among the draws that ran. `lower` counts the failed ones against, and `upper` for."""
    rows = []
    for chance in conditions:
        for scenario, result in results.items():
            ran = (result["status"] == OK).to_numpy()
            true, failed, draws = int((chance.holds(result) & ran).sum()), int((~ran).sum()), len(result)
            share = true / ran.sum() if ran.any() else np.nan
            rows.append([chance.text, scenario, share, true / draws, (true + failed) / draws, true, failed, draws])
    return pd.DataFrame(
        rows, columns=["chance", "scenario", "probability", "lower", "upper", "true", "failed", "draws"]
    )


def differences(results: Results, outputs: Sequence[str]) -> pd.DataFrame:
    """Each scenario minus `unchanged`, within each draw that ran in both."""
    rows = []
    for scenario in [scenario for scenario in results if scenario != UNCHANGED]:
        for name in outputs:
            change = (results[scenario][name] - results[UNCHANGED][name]).dropna()
            rows.append([name, scenario, *_spread(change), (change < 0).mean(), (change > 0).mean(), len(change)])
    return pd.DataFrame(rows, columns=["output", "scenario", *SPREAD, "share_lower", "share_higher", "pairs"])


def against(results: Results, observations: pd.DataFrame) -> pd.DataFrame:
    """`z` is the median's distance from the observation, in its SDs. Beyond 2 it is a miss."""
    rows = []
    for scenario, result in results.items():
        for name, mean, sd in observations[["mean", "sd"]].itertuples():
            spread = _spread(result[name])
            z = (spread[0] - mean) / sd
            within = ((result[name].dropna() - mean).abs() <= 2 * sd).mean()
            verdict = (
                "no result" if np.isnan(z) else "hit" if abs(z) <= 2 else f"miss: too {'low' if z < 0 else 'high'}"
            )
            rows.append([name, scenario, mean, sd, *spread, z, within, verdict])
    return pd.DataFrame(rows, columns=["output", "scenario", "observed", "sd", *SPREAD, "z", "within_2_sd", "verdict"])
