"""Presets: built in, or the user's TOML or MONARCH file."""

from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from myocast import names
from myocast.contracts.simulator import look_up
from myocast.errors import InputError, located, unknown
from myocast.files import read_json, read_toml
from myocast.options import option, structure
from myocast_plugins.simulators.triseg.anatomy import VENTRICULAR, Anatomy
from myocast_plugins.simulators.triseg.laws import LAWS
from myocast_plugins.simulators.triseg.monarch import translate
from myocast_plugins.simulators.triseg.parameters import declared
from myocast_plugins.simulators.triseg.schedule import Layer, Schedule

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
ROOT = "canine"  # sets every parameter


@frozen
class PresetKeys:
    base: str = option(ROOT, help="the built-in preset that gives everything else")
    patches: tuple[str, ...] | None = option(None, help="the wall of each ventricular patch")
    law: str | None = option(None, help="the growth law")
    growing: tuple[str, ...] | None = option(None, help="the walls that grow")
    ramp: tuple[str, ...] = option((), help="parameters that run linearly between their dated values")
    set: dict[str, float] = option(Factory(dict), help="parameters, with or without a day")


@frozen(eq=False)
class Preset:
    anatomy: Anatomy
    layers: tuple[Layer, ...]
    law: str
    growing: tuple[str, ...]
    ramp: tuple[str, ...] = ()
    growth_layers: tuple[Layer, ...] = ()  # added when days are simulated

    @lru_cache(maxsize=32)  # noqa: B019 - presets are few and small
    def schedule(self, anatomy: Anatomy, extras: tuple[tuple[str, float], ...], with_days: bool) -> Schedule:
        layers = [*self.layers, *self.growth_layers * with_days, Layer(dict(extras))]
        return Schedule(anatomy, layers, [name for name, _ in extras])


def load_preset(name: str) -> Preset:
    if name in BUILT_IN:
        return _built_in(name)
    suffix = Path(name).suffix.lower()
    if suffix not in (".toml", ".json"):
        raise InputError(f"{unknown('preset', name, BUILT_IN)}, or a .toml or .json file")
    content = read_toml(name) if suffix == ".toml" else read_json(name)
    with located(name):
        if suffix == ".toml":
            return _from_keys(structure(PresetKeys, content))
        keys, schedule, ramp = translate(content)
        beat = _from_keys(structure(PresetKeys, keys))
        growth = Layer(_checked(schedule, beat.anatomy), ramp)
        return Preset(beat.anatomy, beat.layers, beat.law, beat.growing, growth_layers=(growth,))


@cache
def _built_in(name: str) -> Preset:
    keys = structure(PresetKeys, read_toml(BUILT_IN[name]))
    return _from_keys(keys, Preset(Anatomy(VENTRICULAR), (), "", ()) if name == ROOT else None)


def _from_keys(keys: PresetKeys, base: Preset | None = None) -> Preset:
    if keys.base not in BUILT_IN:
        raise unknown("base preset", keys.base, BUILT_IN)
    base = base or _built_in(keys.base)
    anatomy = base.anatomy if keys.patches is None else Anatomy(keys.patches)
    law, growing = keys.law or base.law, base.growing if keys.growing is None else keys.growing
    check_choices(anatomy, law, growing, keys.ramp)
    return Preset(anatomy, (*base.layers, Layer(_checked(keys.set, anatomy), keys.ramp)), law, growing, keys.ramp)


def check_choices(anatomy: Anatomy, law: str, growing: tuple[str, ...], ramp: tuple[str, ...]) -> None:
    known: tuple[tuple[str, Any, Any], ...] = (
        ("growth law", [law], LAWS),
        ("growing wall", growing, VENTRICULAR),
        ("parameter to ramp", ramp, declared(anatomy)),
    )
    for what, given, allowed in known:
        for name in given:
            if name not in allowed:
                raise unknown(what, name, allowed)


def _checked(settings: Mapping[str, float], anatomy: Anatomy) -> dict[str, float]:
    found = [look_up("parameter", name, declared(anatomy)) for name in settings]
    for (name, quantity), value in zip(found, settings.values(), strict=True):
        if not quantity.allows(value):
            raise InputError(f"{name} is {value:g}, but must be {quantity.allowed}")
    return dict(zip(names.distinct(name for name, _ in found), settings.values(), strict=True))
