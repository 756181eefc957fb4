"""Writing a run folder: who may, and its summary."""

import json
import platform
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from myocast import registry
from myocast.errors import InputError
from myocast.files import PathLike, plain, read_json, remove, replacing, write_text
from myocast.tables.writing import write_table

FORMAT = 1
SUMMARY, REPORT, LOCK = "summary.json", "report.html", ".lock"
RUNNING, DONE, NO_RESULT = "running", "done", "no result"
LIBRARIES = ("numpy", "pandas", "scipy", "torch", "gpytorch", "SALib", "scikit-learn", "lightgbm", "catboost", "optuna")


def read_summary(folder: Path) -> dict[str, Any]:
    if not (folder / SUMMARY).is_file():
        raise InputError(
            f"{folder} is not a run folder: it {f'has no {SUMMARY}' if folder.exists() else 'does not exist'}"
        )
    summary = read_json(folder / SUMMARY)
    if not isinstance(summary, dict) or not {"format", "kind", "status", "holds"} <= summary.keys():
        raise InputError(f"{folder} is not a run folder: its {SUMMARY} is not myocast's")
    if summary["format"] != FORMAT:
        raise InputError(f"{folder} has format {summary['format']}, and this myocast reads {FORMAT}. Upgrade myocast")
    return summary


class RunWriter:
    def __init__(self, folder: Path, summary: dict[str, Any], replaced: dict[str, Any] | None = None) -> None:
        self.folder = folder
        self.summary = summary
        self.replaced = replaced  # the summary of a run that goes when this one first writes

    @property
    def begun(self) -> bool:
        return self.replaced is None

    def update(self, **entries: Any) -> None:
        if self.replaced is not None:
            _clear(self.folder, self.replaced)
            self.replaced = None
        self.summary |= entries
        write_text(self.folder / SUMMARY, json.dumps(plain(self.summary), indent=2, ensure_ascii=False) + "\n")

    def path(self, name: str) -> Path:
        """A place in the folder. The summary lists it, so that overwriting removes ours and nothing of the user's."""
        if name not in self.summary["holds"]:
            self.update(holds=[*self.summary["holds"], name])
        return self.folder / name

    def table(self, name: str, table: pd.DataFrame) -> None:
        write_table(self.path(f"{name}.csv"), table)

    def copy(self, sources: Mapping[str, Path]) -> None:
        for name, source in sources.items():
            with replacing(self.path(name)) as partial:
                shutil.copy(source, partial)


@contextmanager
def writing(
    out: PathLike, kind: str, identity: Mapping[str, Any], overwrite: bool, lazy: bool = False
) -> Iterator[RunWriter]:
    """Take a folder for one run. An unfinished run with the same identity keeps its files, to resume from.

    A `lazy` writer leaves a run that it replaces alone until it first writes.
    """
    folder = Path(out)
    occupied = folder.is_file() or any(not entry.name.startswith((LOCK, ".partial-")) for entry in folder.glob("*"))
    if occupied and not (folder / SUMMARY).exists():
        raise InputError(f"{folder} exists and is not a run folder. Choose a new or empty one")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK, blocking=False).acquire()
    except filelock.Timeout:
        raise InputError(f"{folder} is in use by another run") from None
    with lock:
        old = read_summary(folder) if (folder / SUMMARY).exists() else None
        resumed = old is not None and _resumes(folder, old, kind, plain(identity), overwrite)
        summary = {"format": FORMAT, "kind": kind, "status": RUNNING, **identity, "versions": _versions()}
        writer = RunWriter(
            folder, summary | {"holds": old["holds"] if old and resumed else []}, None if resumed else old
        )
        if writer.begun or not lazy:
            writer.update()
        for leftover in list(folder.rglob(".partial-*")):
            remove(leftover)
        yield writer


def _resumes(folder: Path, old: Mapping[str, Any], kind: str, identity: Mapping[str, Any], overwrite: bool) -> bool:
    """Or else it may be replaced."""
    if old["kind"] != kind:
        raise InputError(f"{folder} holds a {old['kind']}, which a {kind} never replaces. Choose another folder")
    if not overwrite:
        if old["status"] != DONE and all(old.get(key) == value for key, value in identity.items()):
            return True
        # A run that stopped at an input error before it had computed anything is not worth guarding.
        if any(
            not name.startswith("inputs/") and name != "features" and (folder / name).exists() for name in old["holds"]
        ):
            what = "a finished run" if old["status"] == DONE else "an unfinished run with other settings"
            raise InputError(f"{folder} holds {what}. Choose another folder, or pass --overwrite to replace it")
    return False


def _clear(folder: Path, old: dict[str, Any]) -> None:
    RunWriter(folder, old).update(status=RUNNING, seed=None)  # so that a kill now leaves nothing to resume from
    for name in old["holds"]:
        path = (folder / name).resolve()
        if folder.resolve() in path.parents:
            remove(path)


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in dict.fromkeys([*(entry.package for entry in registry.installed().entries), *LIBRARIES]):
        try:
            versions[package] = version(package)
        except PackageNotFoundError:
            continue
    return versions
