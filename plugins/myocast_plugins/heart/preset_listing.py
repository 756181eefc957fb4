"""The `preset` command: a preset written out with all its values."""

import json
from typing import Annotated

from typer import Argument


def preset(name: str = "canine") -> str:
    """The text of a TOML preset that gives the same heart as `name`, with every value written out.

    `name` is a built-in preset, a TOML file or a MONARCH file. Of a MONARCH file with a growth schedule, it gives the
    heart that the schedule starts from.
    """
    from myocast_plugins.heart.triseg import TriSeg
    from myocast_plugins.heart.triseg.parameters import declared
    from myocast_plugins.heart.triseg.preset import ROOT
    from myocast_plugins.heart.triseg.values import baseline_values

    heart = TriSeg(preset=name).heart
    layers = (*heart.preset.layers, *heart.preset.growth_layers)
    dated = {key: value for layer in layers for key, value in layer.settings.items() if "@" in key}
    choices = {
        "base": ROOT,
        "patches": heart.anatomy.patch_walls,
        "law": heart.law,
        "growing": heart.growing_walls,
        "ramp": sorted({ramped for layer in layers for ramped in layer.ramp}),
    }
    lines = [*(f"{key} = {json.dumps(value)}" for key, value in choices.items()), "", "[set]"]
    for key, value in baseline_values(heart).items():
        quantity = declared(heart.anatomy)[key]
        meaning = f"{quantity.unit}: {quantity.meaning}" if quantity.unit else quantity.meaning
        lines.append(f"{f'{key} = {value}':<30}  # {meaning}")
    return "\n".join([*lines, *(f'"{key}" = {value}' for key, value in dated.items()), ""])


def print_preset(name: Annotated[str, Argument(metavar="NAME_OR_FILE")] = "canine") -> None:
    """Print a heart's preset with all its values, as a TOML file that can be edited and used as a preset."""
    print(preset(name), end="")
