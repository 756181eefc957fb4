"""The signals that can be traced over a beat."""

from myocast_plugins.heart.triseg.anatomy import Anatomy

COMPARTMENTS = ("vp", "la", "lv", "as", "vs", "ra", "rv", "ap")
FLOWS = ("vp", "mv", "av", "as", "vs", "tv", "pv", "ap")  # what leaves each compartment
KPA_PER_MMHG = 1 / 7.50062


def signals(anatomy: Anatomy) -> dict[str, tuple[str, float]]:
    """Each one's unit, and its factor from the kernel's."""
    return {
        **{f"V_{name}": ("mL", 1) for name in COMPARTMENTS},
        **{f"p_{name}": ("mmHg", 1) for name in (*COMPARTMENTS, "pericardium")},
        **{f"q_{name}": ("mL/s", 1000) for name in FLOWS},
        **{f"stretch_{patch}": ("", 1) for patch in anatomy.places()},
        **{f"stress_{patch}": ("kPa", KPA_PER_MMHG) for patch in anatomy.places()},
    }
