"""The healthy heart of a person of some sex, age and build."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from myocast.contracts import Quantity

#: How one person differs from others of that sex, age and body size. Each is a factor.
TRAITS = {
    "heart_size": "the volume of the whole heart and its flow",
    "lv_size": "the LV's volume",
    "rv_size": "the RV's volume",
    "atrial_size": "the atria's volume",
    "lv_wall": "the thickness of the LV's walls",
    "rv_wall": "the thickness of the RV's free wall",
    "lv_strength": "the pressure that the LV can raise",
    "rv_strength": "the pressure that the RV can raise",
    "wall_stiffness": "c3",
    "rv_stiffness": "c3 in the RV's free wall, besides that",
    "blood_pressure": "ras, with a wall to match",
    "arterial_compliance": "cas",
    "filling": "sbv",
}
PERSON = {
    "age": Quantity("years", "age at the latest visit", 15, 110),
    "male": Quantity("", "1 for a man and 0 for a woman", 0, 1),
    **{name: Quantity("", f"the person's own factor on {what}", 0.01, 100) for name, what in TRAITS.items()},
}
AVERAGE = {"age": 50.0, "male": 0.5, **dict.fromkeys(TRAITS, 1.0)}

MALE_SIZE = 1.07  # at the same body surface area: 81 against 76 mL/m² (Kawel-Boehm 2015)
MALE_WALL = 1.06  # between Kawel-Boehm's mass for each volume and Petersen's
WALL_PER_PRESSURE = 0.5  # 6.8% more mass for 13% more systolic pressure (Petersen 2017)
#: Changes in logarithms for each year of age. The pulmonary one follows Kovacs 2009, and the others are assumed.
AGEING = {"size": -0.004, "wall": 0.002, "ras": 0.002, "rap": 0.008, "cas": -0.01, "c3": 0.008}
SIZE_PER_RATE, RAS_PER_RATE = -0.3, -0.45  # assumed: a slow pulse goes with a large heart, at the same pressure
VASCULAR_SHARE = 0.55  # of sbv, which lies in veins whose compliance is the same for all


def healthy_heart(preset: Mapping[str, float], person: Mapping[str, Any]) -> dict[str, Any]:
    """The triseg parameters before any lesion, from the preset's and from arrays of `PERSON`, `bsa` and `hr`."""
    aged = {name: np.exp(rate * (person["age"] - AVERAGE["age"])) for name, rate in AGEING.items()}
    man, pulse = person["male"] - AVERAGE["male"], np.sqrt(person["hr"] / preset["hr"])
    body = person["bsa"] / preset["bsa"] * MALE_SIZE**man * aged["size"] * person["heart_size"]
    size = body * pulse**SIZE_PER_RATE
    wall = person["lv_wall"] * MALE_WALL**man * aged["wall"] * person["blood_pressure"] ** WALL_PER_PRESSURE
    # Healthy people's ejection fractions differ far less than their masses, so muscle is as strong as its load needs.
    strength = person["lv_strength"] * person["blood_pressure"] * aged["ras"] / wall
    stiffness = person["wall_stiffness"] * aged["c3"]
    chambers = {
        **dict.fromkeys(["lfw", "sw"], (person["lv_size"], wall)),
        "rfw": (person["rv_size"], person["rv_wall"]),
        **dict.fromkeys(["la", "ra"], (person["atrial_size"], 1)),
    }
    factors = {
        "hr": pulse,  # the rest of an unusual rate comes with the illness
        "sbv": (VASCULAR_SHARE + (1 - VASCULAR_SHARE) * size) * person["filling"],
        "ras": person["blood_pressure"] * aged["ras"] * pulse**RAS_PER_RATE / body,
        "rap": aged["rap"] / body,
        "cas": person["arterial_compliance"] * aged["cas"] * body,
        "cap": body / aged["rap"],
        "c3_lfw": stiffness,
        "c3_sw": stiffness,
        "c3_rfw": stiffness * person["rv_stiffness"],
        "sf_act_lfw": strength,
        "sf_act_sw": strength,
        "sf_act_rfw": person["rv_strength"] / person["rv_wall"],
    }
    for name, (volume, thickness) in chambers.items():
        factors[f"am_ref_{name}"] = (size * volume) ** (2 / 3)
        factors[f"vw_{name}"] = size * volume * thickness
    return {name: preset[name] * factor for name, factor in factors.items()}
