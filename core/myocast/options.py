"""A component's options: the fields of a frozen attrs class, filled from a study or the command line."""

import math
import numbers
import os
import types
import typing
from collections import abc
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import attrs
import cattrs

from myocast.errors import InputError, unknown

T = TypeVar("T")
MISMATCHES = (TypeError, ValueError, AttributeError, cattrs.errors.CattrsError)


def option(
    default: Any = attrs.NOTHING,
    *,
    help: str,
    low: float = -math.inf,
    high: float = math.inf,
    file: bool = False,
    code: bool | Callable[[Any], bool] = False,
) -> Any:
    """Declare an option. A number must lie from `low` to `high`.

    A `file` option may name a file, as "path" or "path:name". It is looked for beside the study and copied into the
    run folder. A `code` option makes the component run the user's code, so a saved run that sets it needs trust.
    If that depends on the value, `code` is a function of it.
    """

    def check(_: object, field: "attrs.Attribute[Any]", value: object) -> None:
        if isinstance(value, numbers.Real) and not low <= float(value) <= high:
            raise InputError(f"{field.name} is {value}, but must be from {low:.10g} to {high:.10g}")

    return attrs.field(default=default, validator=check, metadata={"help": help, "file": file, "code": code})


class Saved:
    """For a component that a run folder builds again, and that must then behave as it did."""

    def saved_options(self) -> Mapping[str, Any]:
        """Options to save in place of the given ones, which spell out whatever a later version might change."""
        return {}

    @classmethod
    def upgraded_options(cls, options: Mapping[str, Any], saved_format: int) -> Mapping[str, Any]:
        """The options that mean today what these meant in a run folder of that format."""
        return options


def fields(cls: type) -> dict[str, "attrs.Attribute[Any]"]:
    if not attrs.has(cls):
        return {}
    return {field.name: field for field in attrs.fields(attrs.resolve_types(cls)) if not field.name.startswith("_")}


def structure(cls: type[T], given: Mapping[str, Any]) -> T:
    """An instance from plain values, with an InputError for an unknown key, a missing one or a wrong type."""
    if not isinstance(given, Mapping):
        raise InputError(f"expected a table of keys and values, but found {given!r}")
    known = fields(cls)
    values = {}
    for key, value in given.items():
        if key not in known:
            raise unknown("key", str(key), known)
        try:
            values[key] = _converter.structure(value, known[key].type or Any)
        except MISMATCHES:
            raise InputError(f"{key} is {value!r}, but must be {describe(known[key].type)}") from None
    for key, field in known.items():
        if field.default is attrs.NOTHING and key not in given:
            raise InputError(f"the key {key!r} is missing: {field.metadata.get('help', describe(field.type))}")
    try:
        return cls(**values)
    except ValueError as error:  # from a third party's own attrs validator too
        raise InputError(error.args[0]) from None


def describe(kind: Any) -> str:
    """A type in the words of a study file."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if _is_union(kind):
        return " or ".join(describe(argument) for argument in arguments if argument is not type(None))
    if origin is typing.Literal:
        return " or ".join(map(repr, arguments))
    if origin is tuple and arguments[-1] is not ...:
        return f"a list of {len(arguments)}, each {describe(arguments[0])}"
    if origin in (tuple, list):
        return f"a list, each {describe(arguments[0])}"
    if origin in (dict, abc.Mapping):
        return "a table" if arguments[1] is Any else f"a table, each {describe(arguments[1])}"
    words = {int: "a whole number", float: "a number", bool: "true or false", str: "text", abc.Callable: "a function"}
    return words.get(origin or kind, getattr(kind, "__name__", "any value"))


def _made_of(*origins: object) -> Callable[[Any], bool]:
    return lambda kind: typing.get_origin(kind) in origins


_is_union = _made_of(typing.Union, types.UnionType)


def _first_fitting(value: Any, union: Any) -> Any:
    for member in typing.get_args(union):
        try:
            return _converter.structure(value, member)
        except MISMATCHES:
            continue
    raise TypeError


def _only(accepts: Callable[[Any], bool], convert: Callable[[Any], Any] = lambda value: value) -> Any:
    # cattrs would coerce: "false" to True, 2.5 to 2, and a word to a list of letters.
    def hook(value: Any, _: Any) -> Any:
        if not accepts(value):
            raise TypeError
        return convert(value)

    return hook


def _is_number(value: Any) -> bool:
    if isinstance(value, str):
        return value in ("inf", "-inf")  # as JSON has to hold them
    return isinstance(value, numbers.Real) and not isinstance(value, bool) and not math.isnan(value)


def _sequence(value: Any, kind: Any) -> Any:
    items = [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else list(value)
    arguments = typing.get_args(kind)
    kinds = arguments if len(arguments) > 1 and arguments[-1] is not ... else arguments[:1] * len(items)
    if isinstance(value, Mapping) or len(kinds) != len(items):
        raise TypeError
    return typing.get_origin(kind)(map(_converter.structure, items, kinds))


_converter = cattrs.Converter(detailed_validation=False)
_converter.register_structure_hook(float, _only(_is_number, float))
_converter.register_structure_hook(int, _only(lambda value: _is_number(value) and float(value).is_integer(), int))
_converter.register_structure_hook(bool, _only(lambda value: isinstance(value, bool)))
_converter.register_structure_hook(str, _only(lambda value: isinstance(value, str | os.PathLike), os.fspath))
_converter.register_structure_hook(type(None), _only(lambda value: value is None))
_converter.register_structure_hook_func(_made_of(abc.Callable), _only(callable))
_converter.register_structure_hook_func(_made_of(tuple, list), _sequence)
_converter.register_structure_hook_func(_is_union, _first_fitting)
