"""Checks, before any work, of the files that a command is to write."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from myocast.errors import InputError
from myocast.files import PathLike
from myocast.reporting.page import check_picture_name
from myocast.runs import folders as runs
from myocast.tables.writing import check_table_name


def check_destinations(
    read: Any,
    tables: Sequence[PathLike | None] = (),
    pictures: Sequence[PathLike | None] = (),
    pages: Sequence[PathLike | None] = (),
) -> None:
    """Refuse to write over an input or a part of a run, to write one file twice, or to write where nothing can be.

    Parameters
    ----------
    read : the command's inputs and options, in nested lists and mappings. Any string that names a file is an input.
    tables, pictures, pages : the files to be written, by type. None is skipped.
    """
    for table in filter(None, tables):
        check_table_name(table)
    for picture in filter(None, pictures):
        check_picture_name(picture)
    inputs, written = list(_named_files(read)), set()
    for path in [Path(name) for name in (*tables, *pictures, *pages) if name]:
        if path.is_dir():
            raise InputError(f"{path} is a folder, and a file's name is needed")
        if path.resolve() in written or (path.exists() and any(map(path.samefile, inputs))):
            raise InputError(f"{path} is named twice. Inputs and results must be different files")
        written.add(path.resolve())
        _check_place(path)


def _named_files(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _named_files(item)
    elif isinstance(value, str | os.PathLike):
        yield from filter(os.path.isfile, [os.fspath(value), os.fspath(value).rpartition(":")[0]])


def _check_place(path: Path) -> None:
    folders = [folder for folder in path.resolve().parents if folder.exists()]
    if not (folders[0].is_dir() and os.access(folders[0], os.W_OK)):
        raise InputError(f"cannot write {path}: {folders[0]} is not a folder that may be written to")
    if not path.exists():
        return
    for folder in folders:
        try:
            summary = runs.read_summary(folder)
        except InputError:
            continue
        if any(path.resolve().is_relative_to(folder / name) for name in [runs.SUMMARY, *summary["holds"]]):
            raise InputError(f"{path} is part of the run in {folder}. Choose another name")
