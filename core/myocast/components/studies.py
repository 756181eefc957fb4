"""A study of any kind as a table of keys, with the user's overrides."""

import copy
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from myocast.errors import InputError, located
from myocast.files import PathLike, read_toml

StudySource = PathLike | Mapping[str, Any]


def study_table(
    source: StudySource, overrides: Mapping[str, Any] | None, folder: Path = Path()
) -> tuple[dict[str, Any], Path]:
    """Read a study from a TOML file or a mapping, and apply `overrides` such as {"calibrator.draws": 64}.

    Returns its keys, and the folder that its paths are relative to: the file's, or `folder` for a mapping.
    """
    if not isinstance(source, Mapping | str | os.PathLike):
        raise InputError(f"a study is a file's name or a mapping, not a {type(source).__name__}")
    if not isinstance(source, Mapping):
        folder = Path(source).parent
    table = source if isinstance(source, Mapping) else read_toml(source)
    with located(source_name(source)):
        return overridden(table, overrides or {}), folder


def overridden(table: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`overrides` has keys such as "calibrator.draws" and "stage.growth.budget"."""
    for key, value in overrides.items():
        table = _overridden(table, re.split(r"\.(?!\d)", key), value)
    return dict(table)


def source_name(source: PathLike | Mapping[str, Any]) -> str:
    """What to call a study in a message."""
    return "the study" if isinstance(source, Mapping) else str(source)


def _overridden(table: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    table = copy.copy(table)
    if isinstance(table, list):
        matches = [
            place
            for place, item in enumerate(table)
            if isinstance(item, dict) and path[0] in (item.get("name"), item.get("use"))
        ]
        if not matches:
            raise InputError(
                f"an option is for {path[0]!r}, which the study does not have. Pick one by its name or `use`,"
                " as in stage.growth.budget or augmenter.NAME.rows"
            )
        table[matches[0]] = _overridden(table[matches[0]], path[1:], value)
        return table
    table = {} if table is None else table
    if not isinstance(table, Mapping):
        raise InputError(f"an option sets {path[0]!r} inside {table!r}, which is not a table")
    return {**table, path[0]: _overridden(table.get(path[0], {}), path[1:], value)}
