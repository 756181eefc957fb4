"""The parameters' units, meanings and allowed values. The presets hold the values."""

import math
from functools import cache

from myocast.contracts import Quantity
from myocast_kernels import WALLS
from myocast_plugins.heart.triseg.anatomy import VENTRICULAR, Anatomy

AXES = {"f": "along the fibre", "r": "radially"}
SIGNS = {"plus": "growth", "minus": "reversal"}

VALVES = {"mv": "mitral", "av": "aortic", "tv": "tricuspid", "pv": "pulmonary"}
LEAK_RESISTANCES = {"mv": "rmvb", "av": "rcsb", "tv": "rtvb", "pv": "rcpb"}


def _days(meaning: str) -> Quantity:
    return Quantity("days", meaning, 1e-3, math.inf)


def _resistance(meaning: str, high: float = 1e9) -> Quantity:
    return Quantity("mmHg s/mL", meaning, 1e-6, high)


CIRCULATION = {
    "hr": Quantity("1/min", "heart rate", 10, 2000),
    "sbv": Quantity("mL", "stressed blood volume", 1e-3, 1e6),
    **{
        name: Quantity("mL/mmHg", f"compliance of the {vessels}", 1e-7, 1e5)
        for name, vessels in {
            "cvp": "pulmonary veins",
            "cas": "systemic arteries",
            "cvs": "systemic veins",
            "cap": "pulmonary arteries",
        }.items()
    },
    "rvp": _resistance("from the pulmonary veins to the left atrium"),
    "rvs": _resistance("from the systemic veins to the right atrium"),
    "ras": _resistance("systemic vascular resistance"),
    "rap": _resistance("pulmonary vascular resistance"),
    "rav": _resistance("of both open inflow valves: sets rmv and rtv"),
    "rmv": _resistance("of the open mitral valve, besides its orifice"),
    "rtv": _resistance("of the open tricuspid valve"),
    "rcs": _resistance("of the open aortic valve and the aorta"),
    "rcp": _resistance("of the open pulmonary valve and trunk"),
    **{
        LEAK_RESISTANCES[valve]: _resistance(f"to backflow through the {name} valve; inf is no leak", math.inf)
        for valve, name in VALVES.items()
    },
    **{
        f"{valve}a": Quantity("cm²", f"effective area of the open {name} valve; inf is no orifice", 1e-5, math.inf)
        for valve, name in VALVES.items()
    },
    **{
        f"eroa_{valve}": Quantity("cm²", f"effective regurgitant orifice area of the {name} valve; 0 is no leak", 0, 10)
        for valve, name in VALVES.items()
    },
    "hr_rest": Quantity("1/min", "the heart rate at which tad, v_max and sf_act apply as given", 10, 2000),
    "rate_shortening": Quantity("", "a twitch lasts (hr_rest / hr) to this power times as long", 0, 1),
    "force_frequency": Quantity("", "a faster twitch is (hr / hr_rest) to this power times as strong", -2, 2),
    "cavity_closure": Quantity("", "a cavity resists closing below this share of its wall's volume", 0, 1),
    "pericardium": Quantity("mm", "thickness of the pericardium; 0 is none", 0, 50),
    "prestretch": Quantity("", "the pericardium's stretch around the unloaded heart", 0.3, 2),
    "c1_pericardium": Quantity("MPa", "as c1", 0, 100),
    "c3_pericardium": Quantity("MPa", "as c3", 0, 100),
    "c4_pericardium": Quantity("", "as c4", 0, 200),
    "map_target": Quantity("mmHg", "the MAP that ras is adjusted to hold; 0 is off", 0, 500),
    "co_target": Quantity("L/min", "the CO that sbv is adjusted to hold; 0 is off", 0, 1000),
}

GROWTH = {
    **{
        f"tau_{axis}_{sign}": Quantity("days", f"time constant of {kind} {where}; inf is off", 1e-3, math.inf)
        for axis, where in AXES.items()
        for sign, kind in SIGNS.items()
    },
    "gamma": Quantity("", "exponent of the limiter", 0, 20),
    **{f"theta_{axis}_min": Quantity("", f"limit of reversal {where}", 0.01, 0.999) for axis, where in AXES.items()},
    **{f"theta_{axis}_max": Quantity("", f"limit of growth {where}", 1.001, 100) for axis, where in AXES.items()},
    **{
        f"{name}_{axis}_{sign}": Quantity(unit, f"{meaning} of the Hill response, for {kind} {where}", low, high)
        for axis, where in AXES.items()
        for sign, kind in SIGNS.items()
        for name, unit, meaning, low, high in (
            ("fgmax", "1/day", "highest rate", 0, 100),
            ("n", "", "exponent", 0.1, 50),
            ("s50", "", "stimulus for half the rate", 1e-4, 10),
        )
    },
    "fr_ratio": Quantity("", "radial over fibre growth, for sigmoid-isotropic", -10, 10),
    "t_mem": Quantity("days", "memory of the set points; inf keeps the baseline's", 1, math.inf),
    **{
        f"turnover_{axis}": Quantity("", f"the stimulus that upholds each unit of ln theta {where}", 0, 100)
        for axis, where in AXES.items()
    },
    "cross_growth": Quantity("", "the stimulus along the fibre that each unit of ln theta_r adds", 0, 10),
    **{
        f"atrial_growth_{axis}": Quantity("", f"the factor on the atria's stimulus {where}", 0, 10)
        for axis, where in AXES.items()
    },
}

#: These act with any growth law.
REMODELLING = {
    "weakening": Quantity("", "how much lasting overload lowers sf_act", 0, 100),
    "rv_weakening": Quantity("", "the factor on it in the right ventricle's free wall", 0, 10),
    "stiffening": Quantity("", "how much lasting overload raises c4", 0, 20),
    "tau_damage": _days("time constant of weakening and stiffening"),
    "tau_recovery": _days("time constant of the recovery of strength"),
    "tau_softening": _days("time constant of the loss of that stiffness"),
    "scar_thinning": Quantity("", "the share of its thickness that a scar loses", 0, 0.9),
    "scar_expansion": Quantity("", "the share that a scar's unloaded area gains", 0, 2),
    "scar_stiffening": Quantity("", "the share that a scar's c4 gains", 0, 10),
    "tau_scar": _days("time constant of scarring; inf is off"),
    "baroreflex": Quantity("", "rise of ln ras for each fall of ln MAP", 0, 20),
    "tau_baroreflex": _days("its time constant; inf holds it, as a dated ras does"),
    "retention": Quantity("", "rise of ln sbv for each fall of ln CO, as fluid is retained", 0, 20),
    "tau_retention": _days("its time constant; inf holds it, as a dated sbv does"),
    "pace": Quantity("", "the factor on all rates of remodelling; 0 stops it", 0, 1000),
}

GEOMETRY = {
    "am_ref": Quantity("mm²", "unloaded midwall area", 1e-3, 1e7),
    "vw": Quantity("mm³", "wall volume", 1e-4, 1e9),
}

MATERIAL = {
    "sf_act": Quantity("MPa", "active stress", 0, 10),
    "c1": Quantity("MPa", "linear passive stiffness", 0, 10),
    "c3": Quantity("MPa", "exponential passive stiffness", 0, 10),
    "c4": Quantity("", "exponent of the passive stress", 0, 100),
    "t_act": Quantity("ms", "time of activation", -1e4, 1e4),
    "tad": Quantity("ms", "duration of activation", 1, 5000),
    "tr": Quantity("", "rise time over tad", 0.01, 5),
    "td": Quantity("", "decay time over tad", 0.01, 5),
    "v_max": Quantity("µm/ms", "unloaded shortening speed", 1e-5, 10),
    "ls_ref": Quantity("µm", "unloaded sarcomere length", 0.5, 5),
    "ls_eiso": Quantity("µm", "length of the series elastic element at isometric stress", 1e-3, 1),
    "lsc0": Quantity("µm", "contractile length at zero active stress", 0.1, 5),
    "ischemic": Quantity("", "1 stops contraction and growth; a fraction weakens both", 0, 1),
}

#: These apply once, at baseline.
UNDATED = {
    **{f"area_ratio_{wall}": Quantity("", f"am_ref_{wall} over am_ref_lfw", 0.01, 100) for wall in WALLS[1:]},
    **{f"thickness_{wall}": Quantity("mm", f"vw_{wall} over am_ref_{wall}", 1e-3, 1000) for wall in WALLS[1:]},
    "bsa": Quantity("m²", "body surface area, for indexed outputs", 1e-4, 20),
    "long_axis_share": Quantity("", "the long axis's share of the LV's emptying, for LVIDs", 0, 1),
}

#: What the paper's model lacks, switched off. This lies beneath every preset, so that saved hearts stay as they were.
SWITCHED_OFF = {
    **{f"{valve}a": math.inf for valve in VALVES},
    **{f"eroa_{valve}": 0.0 for valve in VALVES},
    **dict.fromkeys(["rate_shortening", "force_frequency", "cavity_closure"], 0.0),
    **dict.fromkeys(["turnover_f", "turnover_r", "cross_growth"], 0.0),
    **{name: math.inf if name.startswith("tau_") else 0.0 for name in REMODELLING},
    "hr_rest": 80.0,
    **dict.fromkeys(["atrial_growth_f", "atrial_growth_r", "rv_weakening", "pace"], 1.0),
    "long_axis_share": 1 / 3,
}

#: A parameter, the one whose setting also sets it, and to what. A leak replaces one that was given in the other form.
DISPLACED = {
    **{resistance: (f"eroa_{valve}", math.inf) for valve, resistance in LEAK_RESISTANCES.items()},
    **{f"eroa_{valve}": (resistance, 0.0) for valve, resistance in LEAK_RESISTANCES.items()},
}
#: Likewise, but only by dated values: the body does not undo a change that the user makes.
HELD = {"tau_baroreflex": ("ras", math.inf), "tau_retention": ("sbv", math.inf)}


@cache
def declared(anatomy: Anatomy) -> dict[str, Quantity]:
    local = {
        f"{name}_{place}": quantity._replace(meaning=f"{quantity.meaning} ({place})")
        for place in [*WALLS, *anatomy.places(VENTRICULAR)]
        for name, quantity in (GEOMETRY | MATERIAL).items()
    }
    return CIRCULATION | MATERIAL | local | UNDATED | GROWTH | REMODELLING
