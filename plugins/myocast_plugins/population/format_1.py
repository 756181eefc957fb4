"""The options of a twin in a model of format 1, with the defaults of that time written out."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from myocast.files import read_toml
from myocast_plugins.heart.triseg.preset import format_1_definition
from myocast_plugins.population.adults import log_normal


def upgraded(options: Mapping[str, Any]) -> dict[str, Any]:
    simulator = options["simulator"]
    if simulator.get("use", "triseg") != "triseg":
        return dict(options)
    old, preset = read_toml(Path(__file__).with_name("format-1.toml")), simulator.get("preset", options["preset"])
    was_adult = preset in ("human", "human-16") or bool(Path(preset).suffix)
    fixed = {*simulator.get("set", ()), *options["set"]}
    priors = {name: log_normal(*bounds) for name, bounds in old["ranges"].items() if was_adult and name not in fixed}
    return {
        **options,
        "preset": preset,
        "prior": "none",
        "definition": format_1_definition(preset),
        "vary": priors | options["vary"],
        "typical": (old["typical"] if was_adult else {}) if options["typical"] is None else options["typical"],
        "errors": old["errors"] | options["errors"],
        "outputs": old["outputs"] if options["outputs"] is None else options["outputs"],
    }
