"""Reading the user's text files, and writing results so that a reader sees all of a file or none."""

import hashlib
import json
import math
import os
import shutil
import tomllib
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from myocast.errors import InputError

__all__ = ["PathLike", "plain", "read_json", "read_toml", "replacing"]

#: A file's or a folder's name.
PathLike = str | os.PathLike[str]


def read_text(path: PathLike) -> str:
    """Read a UTF-8 file, or raise an InputError that names it."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as CSV UTF-8)") from None


def read_toml(path: PathLike) -> dict[str, Any]:
    """Read a TOML file, or raise an InputError that names it."""
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'{path} is not valid TOML: {error}. A key with a day needs quotes: "rate@0"') from None


def read_json(path: PathLike) -> Any:
    """Read a JSON file, or raise an InputError that names it."""
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def checksum(path: PathLike) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block succeeds."""
    final = Path(path).resolve()
    if final.exists() and not final.is_file():
        raise InputError(f"cannot write {path}: it is not a plain file")
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".partial-{uuid.uuid4().hex[:8]}-{final.name}")
    try:
        yield partial
        partial.replace(final)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    """Delete a file or a whole folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write a UTF-8 file atomically."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def plain(value: Any) -> Any:
    """A value as strict JSON can hold it. Infinity becomes the text "inf", and a function its import path."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if hasattr(value, "columns"):
        return "(a DataFrame)"
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if callable(value):
        return f"{value.__module__}:{getattr(value, '__qualname__', '<unnamed>')}"
    return os.fspath(value) if isinstance(value, os.PathLike) else value
