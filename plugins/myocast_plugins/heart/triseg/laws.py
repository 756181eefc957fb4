"""The growth laws by name, and a user's own."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from myocast.errors import InputError
from myocast_kernels import MEASURES, Floats, Law, PythonLaw

LAWS = {
    "transverse": Law("stretch", "stress", "transverse", "linear", limited=True),
    "isotropic": Law("stretch", "nothing", "volumetric", "linear", limited=True),
    "work": Law("work", "nothing", "volumetric", "linear", limited=True),
    "sigmoid-isotropic": Law("strain", "nothing", "proportional", "hill", limited=False),
    "sigmoid-transverse": Law("strain", "radial_strain", "transverse", "hill", limited=False),
    "hybrid": Law("strain", "radial_strain", "transverse", "hill", limited=True),
    "stretch-hybrid": Law("extra_stretch", "radial_stretch", "transverse", "timed_hill", limited=True),
}
RESPONSE_CONSTANTS = {"linear": ("tau",), "hill": ("fgmax", "n", "s50"), "timed_hill": ("tau", "n", "s50")}
TISSUE = ("day", "theta_f", "theta_r", *MEASURES, *(f"set_{measure}" for measure in MEASURES))


def constants_of(law: Law) -> list[str]:
    """The growth parameters that a law reads."""
    axes = "fr" if law.direction == "transverse" else "f"
    response = RESPONSE_CONSTANTS[law.response]
    used = [f"{name}_{axis}_{sign}" for name in response for axis in axes for sign in ("plus", "minus")]
    if law.limited:
        used += ["gamma", *(f"theta_{axis}_{end}" for axis in axes for end in ("min", "max"))]
    if law.response == "linear":
        used += [f"turnover_{axis}" for axis in axes]
    if law.response == "linear" and law.direction == "transverse":
        used.append("cross_growth")
    if law.direction == "proportional":
        used.append("fr_ratio")
    return [*used, "t_mem", *(f"atrial_growth_{axis}" for axis in axes)]


def python_law(function: Callable[..., Any], slots: Mapping[str, int]) -> PythonLaw:
    """Adapt a function from a patch to d theta_f / dt and d theta_r / dt. `slots` are the parameters it may read."""

    def rates(tissue: Floats, parameters: Floats) -> tuple[Floats, Floats]:
        patch = SimpleNamespace(
            **{name: parameters[:, slot, None] for name, slot in slots.items()},
            **{name: tissue[..., place].astype(float) for place, name in enumerate(TISSUE)},
        )
        try:
            fibre, radial = (np.broadcast_to(rate, tissue.shape[:2]) for rate in function(patch))
        except Exception as error:
            raise InputError(f"custom_law failed to return two rates: {type(error).__name__}: {error}") from error
        return fibre / tissue[..., 1], radial / tissue[..., 2]

    return rates
