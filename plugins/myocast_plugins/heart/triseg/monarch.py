"""MONARCH's JSON input files, in our names."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from myocast import names
from myocast.errors import InputError, located, unknown
from myocast_kernels import MATERIALS, WALLS
from myocast_plugins.heart.triseg.parameters import GROWTH

LAWS = {
    "transverse_jones": "transverse",
    "isotropic_jones": "isotropic",
    "isotropic_work": "work",
    "isotropic_oomen": "sigmoid-isotropic",
    "transverse_witzenburg": "sigmoid-transverse",
    "transverse_hybrid": "stretch-hybrid",
}
# A name of None is a first guess or a solver setting: the steady state does not depend on it.
SCALARS: dict[str, Mapping[str, str | None]] = {
    "Circulation": {"hr": "hr", "sbv": "sbv", "bsa": "bsa", "k": None},
    "Capacitances": {name: name for name in ("cvp", "cas", "cvs", "cap")},
    "Resistances": {name: name for name in ("rvp", "rcs", "ras", "rvs", "rcp", "rap", "rav", "rmvb", "rtvb")},
    "Solver": dict.fromkeys(("cutoff", "iter_max", "n_inc")),
    "Pericardium": {"thickness": "pericardium", "pre_stretch": "prestretch"}
    | {f"c_{n}": f"c{n}_pericardium" for n in "134"},
}
PATCH_LISTS = {{"vw": "wv", "c1": "c_1", "c3": "c_3", "c4": "c_4"}.get(name, name): name for name in MATERIALS}
GUESSES = ("vs", "ys", "c")
CONSTANTS = {
    name.replace("_plus", "+").replace("_minus", "-")
    if name.startswith("tau")
    else name.replace("_minus", "_min"): name
    for name in GROWTH
}
# The spellings in the files of Jones and Oomen 2024, such as f_gmax_pos_l for fgmax_f_plus.
OLDER_CONSTANTS = {
    f"{theirs}_{their_sign}_{their_axis}": f"{ours}_{axis}_{sign}"
    for theirs, ours in {"f_gmax": "fgmax", "n": "n", "s_50": "s50"}.items()
    for their_sign, sign in {"pos": "plus", "neg": "minus"}.items()
    for their_axis, axis in {"l": "f", "r": "r"}.items()
}
SERIES = ("hr", "sbv", "ras", "rmvb")
EVENTS = ("t_act", "ischemic")
NO_LEAK = 1e9  # the files' stand-in for infinity starts here


def translate(file: Any) -> tuple[dict[str, Any], dict[str, float], list[str]]:
    """The preset's keys for the file's single beat; then its growth schedule's settings, and which of them ramp."""
    sections = _table(
        file, [*SCALARS, "Heart", "Growth"], required=["Circulation", "Capacitances", "Resistances", "Heart"]
    )
    settings = {}
    for section, known in SCALARS.items():
        with located(section):
            for key, value in _table(sections.get(section, {}), list(known)).items():
                if name := known[key]:
                    settings[name] = _number(name, value)
    with located("Heart"):
        heart = _table(sections["Heart"], ["patches", *PATCH_LISTS, *GUESSES], required=["patches", "am_ref", "wv"])
        walls = _walls("patches", heart["patches"])
        if sorted(wall for wall in walls if wall in WALLS[3:]) != ["la", "ra"]:
            raise InputError("patches: each atrium (3 and 4) must have exactly one patch")
        numbers = itertools.count(1)
        places = [wall if wall in WALLS[3:] else f"p{next(numbers)}" for wall in walls]
        for key in PATCH_LISTS.keys() & heart.keys():
            settings |= _by_patch(key, heart[key], places)
    keys = {"patches": [wall for wall in walls if wall in WALLS[:3]], "set": settings}
    if "Growth" not in sections:
        return keys, {}, []
    with located("Growth"):
        known_keys = ["type", "time", "dt", "growing_walls", *SERIES, *EVENTS, *CONSTANTS, *OLDER_CONSTANTS]
        growth = _table(sections["Growth"], known_keys, required=["type", "time"])
        if growth["type"] not in list(LAWS):
            raise unknown("type", str(growth["type"]), LAWS)
        keys["law"] = LAWS[growth["type"]]
        if "growing_walls" in growth:
            keys["growing"] = _walls("growing_walls", growth["growing_walls"])
        ours = CONSTANTS | OLDER_CONSTANTS
        given = [key for key in growth if key in ours]
        constants = names.distinct(ours[key] for key in given)
        settings |= {name: _number(key, growth[key]) for name, key in zip(constants, given, strict=True)}
        return keys, *_schedule(growth, places)


def _schedule(growth: Mapping[str, Any], places: list[str]) -> tuple[dict[str, float], list[str]]:
    """The first time is the baseline. Values that change nothing are left out, so a user's setting is not undone."""
    times = _numbers("time", growth["time"])
    if not times or any(later <= earlier or later < 0 for earlier, later in itertools.pairwise(times)):
        raise InputError("time must rise, and only its first entry, the baseline, may be negative")
    days = [None, *times[1:]]
    settings, ramp = {}, []
    for name in [name for name in SERIES if name in growth]:
        values = _numbers(name, growth[name], len(times))
        ramp += [name] * all(map(math.isfinite, values[1:]))
        for index, value in enumerate(values):
            if index == 0 or any(other != value for other in values[index - 1 : index + 2]):
                settings[names.join(name, days[index])] = value
    for name in [name for name in EVENTS if name in growth]:
        with located(name):
            if not isinstance(growth[name], list):
                raise InputError("expected a list of changes")
            for event in growth[name]:
                start = _table(event, [name, "t_init"], required=[name, "t_init"])["t_init"]
                if start not in range(len(times)):
                    raise InputError(f"t_init is {start!r}, but must be an index into time, from 0 to {len(times) - 1}")
                changed = _by_patch(name, event[name], places)
                settings |= {names.join(key, days[int(start)]): value for key, value in changed.items()}
    return settings, ramp


def _table(given: Any, known: list[str], required: list[str] | None = None) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(f"expected a JSON object, but found {given!r:.60}")
    for key in given:
        if key not in known and not key.startswith("Metadata"):
            raise InputError(f"cannot honour the {unknown('setting', key, known)}")
    for key in required or ():
        if key not in given:
            raise InputError(f"{key!r} is missing")
    return given


def _number(name: str, value: Any) -> float:
    if isinstance(value, str) or not isinstance(value, int | float):
        raise InputError(f"{name} has {value!r:.60}, where a number must be")
    return math.inf if name in ("rmvb", "rtvb") and value >= NO_LEAK else float(value)


def _numbers(name: str, values: Any, count: int | None = None) -> list[float]:
    if not isinstance(values, list) or count not in (None, len(values)):
        raise InputError(f"{name} must be a list of {count or 'some'} numbers, but is {values!r:.60}")
    return [_number(name, value) for value in values]


def _walls(name: str, indices: Any) -> list[str]:
    if any(index not in range(len(WALLS)) for index in _numbers(name, indices)):
        raise InputError(f"{name} must hold wall numbers from 0 to 4, but is {indices}")
    return [WALLS[int(index)] for index in indices]


def _by_patch(key: str, values: Any, places: list[str]) -> dict[str, float]:
    numbers = _numbers(key, values, len(places))
    return {f"{PATCH_LISTS[key]}_{place}": value for place, value in zip(places, numbers, strict=True)}
