"""The signals that can be traced over a beat."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from myocast_plugins.heart.triseg.anatomy import Anatomy
from myocast_plugins.heart.triseg.beat import Beat

COMPARTMENTS = ("vp", "la", "lv", "as", "vs", "ra", "rv", "ap")
FLOWS = ("vp", "mv", "av", "as", "vs", "tv", "pv", "ap")  # what leaves each compartment
KPA_PER_MMHG = 1 / 7.50062
DIASTOLE = {"lv": "lv_end_diastole", "rv": "rv_end_diastole"}


class Signal(NamedTuple):
    unit: str
    formula: Callable[[Beat], Any]  # gives [heart, baseline and each day, sample]


def strain_regions(anatomy: Anatomy) -> dict[str, tuple[list[str], str]]:
    """The patches of each region, and the ventricle whose end diastole it refers to. `lv` is the whole ventricle."""
    walls = anatomy.places()
    regions = anatomy.regions() | {"lv": [*anatomy.patches("lfw"), *anatomy.patches("sw")]}
    return {name: (own, "rv" if walls[own[0]] in ("rfw", "ra") else "lv") for name, own in regions.items()}


def _scaled(name: str, unit: str, factor: float = 1) -> Signal:
    return Signal(unit, lambda beat: beat.trace(name) if factor == 1 else factor * beat.trace(name))


def _strain(patches: Sequence[str], side: str, beat: Beat) -> Any:
    ratios = (beat.trace(f"stretch_{p}") / beat.read(f"stretch_{p}", DIASTOLE[side])[..., None] for p in patches)
    return sum(ratios) / len(patches) - 1


@cache
def signals(anatomy: Anatomy) -> dict[str, Signal]:
    scaled = {
        **{f"V_{name}": ("mL", 1.0) for name in COMPARTMENTS},
        **{f"p_{name}": ("mmHg", 1.0) for name in (*COMPARTMENTS, "pericardium")},
        **{f"q_{name}": ("mL/s", 1000.0) for name in FLOWS},
        **{f"stretch_{patch}": ("", 1.0) for patch in anatomy.places()},
        **{f"stress_{patch}": ("kPa", KPA_PER_MMHG) for patch in anatomy.places()},
    }
    return {name: _scaled(name, *scale) for name, scale in scaled.items()} | {
        f"strain_{region}": Signal("", partial(_strain, *own)) for region, own in strain_regions(anatomy).items()
    }
