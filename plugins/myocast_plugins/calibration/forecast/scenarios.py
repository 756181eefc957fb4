"""Scenarios: named settings that take effect from a day on."""

import re
from collections.abc import Iterable, Mapping

from myocast import names
from myocast.errors import InputError, located
from myocast.execution import Model

UNCHANGED = "unchanged"
Scenarios = Iterable[str] | Mapping[str, Mapping[str, float]]


def read_scenarios(given: Scenarios, model: Model) -> dict[str, dict[str, float]]:
    """Each scenario's settings, from a mapping or from texts like "repair:rmvb@30=inf"."""
    scenarios: dict[str, dict[str, float]] = {UNCHANGED: {}}
    listed = [given] if isinstance(given, str) else given
    for name, settings in listed.items() if isinstance(listed, Mapping) else map(_parse, listed):
        with located(f"scenario {name!r}"):
            if name in scenarios:
                raise InputError("that name is taken")
            if not re.fullmatch(r"\w.{0,63}", name) or not settings:
                raise InputError("it needs settings, and a name of up to 64 characters that starts with a letter")
            scenarios[name] = _dated(model.settings(settings), model)
    return scenarios


def _parse(text: str) -> tuple[str, dict[str, str]]:
    name, _, rest = text.rpartition(":")
    pairs = [setting.split("=") for setting in rest.split(",")]
    if not name or any(len(pair) != 2 for pair in pairs):
        raise InputError(f"the scenario {text!r} must look like 'repair:rmvb@30=inf,ras@30=2'")
    keys = names.distinct(key for key, _ in pairs)
    return name.strip(), {key: value for key, (_, value) in zip(keys, pairs, strict=True)}


def _dated(settings: dict[str, float], model: Model) -> dict[str, float]:
    """An undated setting starts on the scenario's first day, so that it cannot reach back to the baseline."""
    first = min(names.days_of(settings), default=0)
    dated = [
        names.join(name, first) if "@" not in name and model.simulator.takes_days(name) else name for name in settings
    ]
    if names.days_of(settings) and (undated := [name for name in dated if "@" not in name]):
        raise InputError(f"{undated[0]} has no day, so it would change the days before {first:g} too. Give it one")
    return dict(zip(names.distinct(dated), settings.values(), strict=True))


def first_day(settings: Mapping[str, float]) -> float | None:
    """The day before which the scenario is `unchanged`; None if it has an undated setting, or none at all."""
    return min(names.days_of(settings)) if settings and all("@" in name for name in settings) else None
