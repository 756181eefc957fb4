"""Presets: built in, or the user's TOML or MONARCH file."""

from collections.abc import Mapping
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from attrs import Factory, asdict, evolve, frozen

from myocast import names
from myocast.contracts import look_up
from myocast.errors import InputError, located, unknown
from myocast.files import read_json, read_toml
from myocast.options import option, structure
from myocast_kernels import WALLS
from myocast_plugins.heart.triseg.anatomy import VENTRICULAR, Anatomy
from myocast_plugins.heart.triseg.laws import LAWS
from myocast_plugins.heart.triseg.monarch import translate
from myocast_plugins.heart.triseg.parameters import declared
from myocast_plugins.heart.triseg.schedule import Layer, Schedule

FOLDER = Path(__file__).with_name("presets")
BUILT_IN = sorted(path.stem for path in FOLDER.glob("*.toml"))
ROOT = "jones-2024"  # has no base


@frozen
class PresetKeys:
    base: str = option("canine", help="the built-in preset that gives everything else")
    patches: tuple[str, ...] | None = option(None, help="the wall of each ventricular patch")
    law: str | None = option(None, help="the growth law")
    growing: tuple[str, ...] | None = option(None, help="the walls that grow")
    ramp: tuple[str, ...] = option((), help="parameters that run linearly between their dated values")
    set: dict[str, float] = option(Factory(dict), help="parameters, with or without a day")


@frozen
class BuiltInKeys(PresetKeys):
    draws: str | None = option(None, help="a table of equally likely values of the fitted constants")


@frozen
class LayerKeys:
    set: dict[str, float] = option(help="parameters, with or without a day")
    ramp: tuple[str, ...] = option((), help="those of them that ramp")


@frozen
class DefinitionKeys:
    """A preset with all that it takes from its bases, as a run folder holds it."""

    bases: tuple[str, ...] = option(help="the names of its bases, and last its own")
    patches: tuple[str, ...] = option(help="the wall of each ventricular patch")
    law: str = option(help="the growth law")
    growing: tuple[str, ...] = option(help="the walls that grow")
    layers: tuple[dict[str, Any], ...] = option(help="`set` and `ramp` of each base, and last its own")
    ramp: tuple[str, ...] = option((), help="parameters that also ramp in a study")
    growth_layers: tuple[dict[str, Any], ...] = option((), help="further layers, for when days are simulated")
    draws: dict[str, tuple[float, ...]] = option(Factory(dict), help="equally likely values of fitted constants")


@frozen(eq=False)
class Preset:
    bases: tuple[str, ...]  # their names, and last its own
    anatomy: Anatomy
    layers: tuple[Layer, ...]
    law: str
    growing: tuple[str, ...]
    ramp: tuple[str, ...] = ()
    growth_layers: tuple[Layer, ...] = ()  # added when days are simulated
    draws: Mapping[str, tuple[float, ...]] = Factory(dict)  # of the fitted constants that no later layer sets

    @lru_cache(maxsize=32)  # noqa: B019 - presets are few and small
    def schedule(self, anatomy: Anatomy, extras: tuple[tuple[str, float], ...], with_days: bool) -> Schedule:
        layers = [*self.layers, *(self.growth_layers if with_days else ()), Layer(dict(extras))]
        return Schedule(anatomy, layers, [name for name, _ in extras])

    def definition(self) -> dict[str, Any]:
        layers, growth_layers = (
            tuple({"set": dict(layer.settings), "ramp": tuple(layer.ramp)} for layer in part)
            for part in (self.layers, self.growth_layers)
        )
        keys = DefinitionKeys(
            self.bases,
            self.anatomy.patch_walls,
            self.law,
            self.growing,
            layers,
            self.ramp,
            growth_layers,
            dict(self.draws),
        )
        return asdict(keys)

    @classmethod
    def from_definition(cls, definition: Mapping[str, Any]) -> "Preset":
        with located("definition"):
            keys = structure(DefinitionKeys, definition)
            anatomy = Anatomy(keys.patches)
            check_choices(anatomy, keys.law, keys.growing, keys.ramp)
            layers, growth_layers = (
                tuple(Layer(_checked(one.set, anatomy), one.ramp) for one in map(partial(structure, LayerKeys), part))
                for part in (keys.layers, keys.growth_layers)
            )
        return cls(keys.bases, anatomy, layers, keys.law, keys.growing, keys.ramp, growth_layers, keys.draws)


def load_preset(name: str, folder: Path = FOLDER) -> Preset:
    """A built-in preset by its name, or a file. `folder` holds the built-in ones."""
    if name in BUILT_IN:
        return _built_in(name, folder)
    suffix = Path(name).suffix.lower()
    if suffix not in (".toml", ".json"):
        raise InputError(f"{unknown('preset', name, BUILT_IN)}, or a .toml or .json file")
    content = read_toml(name) if suffix == ".toml" else read_json(name)
    with located(name):
        if suffix == ".toml":
            return _from_keys(Path(name).name, structure(PresetKeys, content), folder)
        keys, schedule, ramp = translate(content)
        beat = _from_keys(Path(name).name, structure(PresetKeys, keys | {"base": ROOT}), folder)
        return evolve(beat, growth_layers=(Layer(_checked(schedule, beat.anatomy), ramp),))


def format_1_definition(name: str) -> dict[str, Any]:
    """What a preset was to a run folder of format 1."""
    return load_preset(name, FOLDER / "format-1").definition()


@cache
def _built_in(name: str, folder: Path) -> Preset:
    path = (FOLDER if name == ROOT else folder) / f"{name}.toml"
    keys = structure(BuiltInKeys, read_toml(path))
    preset = _from_keys(name, keys, folder)
    if keys.draws is None:
        return preset
    draws = pd.read_csv(folder / keys.draws)
    return evolve(preset, draws={str(constant): tuple(values.astype(float)) for constant, values in draws.items()})


def _from_keys(name: str, keys: PresetKeys, folder: Path) -> Preset:
    if keys.base not in BUILT_IN:
        raise unknown("base preset", keys.base, BUILT_IN)
    base = Preset((), Anatomy(VENTRICULAR), (), "", ()) if name == ROOT else _built_in(keys.base, folder)
    anatomy = base.anatomy if keys.patches is None else Anatomy(keys.patches)
    law, growing = keys.law or base.law, base.growing if keys.growing is None else keys.growing
    check_choices(anatomy, law, growing, keys.ramp)
    layers = (*base.layers, Layer(_checked(keys.set, anatomy), keys.ramp))
    draws = {constant: values for constant, values in base.draws.items() if constant not in layers[-1].baseline}
    return Preset((*base.bases, name), anatomy, layers, law, growing, keys.ramp, draws=draws)


def check_choices(anatomy: Anatomy, law: str, growing: tuple[str, ...], ramp: tuple[str, ...]) -> None:
    known: tuple[tuple[str, Any, Any], ...] = (
        ("growth law", [law], LAWS),
        ("growing wall", growing, WALLS),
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
