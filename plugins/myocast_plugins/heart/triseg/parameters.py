"""The parameters' units, meanings and allowed values. The presets hold the values."""

import math
from functools import cache

from myocast.contracts import Quantity
from myocast_kernels import WALLS
from myocast_plugins.heart.triseg.anatomy import VENTRICULAR, Anatomy

AXES = {"f": "along the fibre", "r": "radially"}
SIGNS = {"plus": "growth", "minus": "reversal"}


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
    "rmv": _resistance("of the open mitral valve; raise it for stenosis"),
    "rtv": _resistance("of the open tricuspid valve"),
    "rcs": _resistance("of the open aortic valve and the aorta"),
    "rcp": _resistance("of the open pulmonary valve and trunk"),
    **{
        name: _resistance(f"to backflow through the {valve} valve; inf is no leak", math.inf)
        for name, valve in {"rmvb": "mitral", "rtvb": "tricuspid", "rcsb": "aortic", "rcpb": "pulmonary"}.items()
    },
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
}


@cache
def declared(anatomy: Anatomy) -> dict[str, Quantity]:
    local = {
        f"{name}_{place}": quantity._replace(meaning=f"{quantity.meaning} ({place})")
        for place in [*WALLS, *anatomy.places(VENTRICULAR)]
        for name, quantity in (GEOMETRY | MATERIAL).items()
    }
    return CIRCULATION | MATERIAL | local | UNDATED | GROWTH
