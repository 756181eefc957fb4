"""The accuracy tables' ranges and tolerances, which the tests use too."""

import numpy as np
import pandas as pd


def in_tolerances(result, expected):
    """Each error over its tolerance in docs/heart-model.md."""
    errors = {}
    for column, values in expected.items():
        name, _, day = column.partition("@")
        size = values.abs()
        if name.endswith("V"):
            tolerance = np.maximum(0.005 * size, 0.2)
        elif name == "LVEDP":
            tolerance = np.maximum(0.02 * size, 0.3)
        elif name.endswith("P"):
            tolerance = np.maximum(0.005 * size, 0.1)
        else:
            tolerance = 0.005 if name.endswith("F") else 0.005 * size
        errors[column] = (result[column] - values).abs() / (tolerance * (1 if day in ("", "0") else 2))
    return pd.DataFrame(errors)


def random_hearts(count, seed):
    """From the ranges of expected/beats-inputs.csv."""
    rng = np.random.default_rng(seed)
    ranges = {"hr": (55, 150), "sf_act": (0.05, 0.2), "am_ref_lfw": (4000, 10000), "vw_lfw": (40000, 70000)}
    ranges |= {"sbv": (300, 1500), "ras": (0.3, 8)}
    hearts = pd.DataFrame({name: rng.uniform(*bounds, count) for name, bounds in ranges.items()})
    leak = np.where(rng.random(count) < 0.5, np.inf, 0.05 * 40 ** rng.random(count))
    return hearts.assign(c3=5e-5 * 100 ** rng.random(count), rmvb=leak)


def random_courses(count, seed):
    """From the ranges of expected/growth-inputs.csv."""
    rng = np.random.default_rng(seed)
    ranges = {"hr": (70, 110), "sf_act": (0.1, 0.2), "am_ref_lfw": (5000, 7000), "vw_lfw": (40000, 60000)}
    ranges |= {"sbv": (700, 1300), "ras": (1, 2.5), "rmvb@0": (0.2, 1)}
    hearts = pd.DataFrame({name: rng.uniform(*bounds, count) for name, bounds in ranges.items()})
    return hearts.assign(tau_f_plus=0.1 * 500 ** rng.random(count), tau_r_minus=0.1 * 500 ** rng.random(count))


def random_patients(count, seed):
    """Adults of many sizes. From day 0 each lesion comes to a fifth of them, mild to severe, so some have several."""
    rng = np.random.default_rng(seed)
    size = rng.uniform(0.7, 1.35, count)
    spreads = {"hr": (55, 90), "sf_act": (0.055, 0.09), "c3": (0.0008, 0.0025), "cas": (0.7, 1.6), "rap": (0.04, 0.1)}
    patients = pd.DataFrame({name: rng.uniform(*bounds, count) for name, bounds in spreads.items()})
    patients["am_ref_lfw"] = 8400 * size ** (2 / 3)
    patients["vw_lfw"] = 76_000 * size * rng.uniform(0.85, 1.2, count)
    patients["sbv"] = rng.uniform(900, 1200, count)
    patients["ras"] = rng.uniform(0.85, 1.15, count) / size

    def lesion(healthy, low, high):
        return np.where(rng.random(count) < 0.2, rng.uniform(low, high, count), healthy)

    lesions = {"ava": (3.5, 0.5, 1.5), "mva": (5, 0.9, 2), "eroa_mv": (0, 0.1, 0.7), "eroa_av": (0, 0.05, 0.4)}
    lesions |= {"eroa_tv": (0, 0.1, 0.6), "t_act_lfw": (150, 180, 240), "ischemic_lfw": (0, 0.1, 0.5)}
    factors = {"ras": (1.1, 1.7), "rap": (2, 10), "sf_act": (0.55, 0.9)}
    return patients.assign(
        **{f"{name}@0": lesion(*values) for name, values in lesions.items()},
        **{f"{name}@0": patients[name] * lesion(1, *bounds) for name, bounds in factors.items()},
    )
