"""Finds the installed components, and imports one only when it is asked for."""

import pkgutil
from functools import cache
from importlib.metadata import entry_points
from typing import Any, NamedTuple

import pluggy

from myocast import hookspec
from myocast.errors import InputError, unknown

KINDS = tuple(name.removeprefix("myocast_").removesuffix("s") for name in vars(hookspec) if name.startswith("myocast_"))


class Entry(NamedTuple):
    kind: str
    name: str
    target: str | type
    summary: str
    package: str


class Registry:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.problems: list[str] = []

    def add_installed(self) -> None:
        for point in entry_points(group="myocast"):
            package = point.dist.name if point.dist else point.name
            try:
                self.add(point.load(), package)
            except (Exception, SystemExit) as error:  # one broken pack must not take the others down
                self.problems.append(f"the plugin pack {package} is broken: {type(error).__name__}: {error}")

    def add(self, pack: object, package: str) -> None:
        wanted = getattr(pack, "MYOCAST_CONTRACT", hookspec.CONTRACT)
        if wanted != hookspec.CONTRACT:
            raise InputError(f"it is written for contract {wanted}, and this myocast has {hookspec.CONTRACT}")
        # A manager for each pack, so that a fault is laid at the right door and nothing of a faulty pack is kept.
        manager = pluggy.PluginManager("myocast")
        manager.add_hookspecs(hookspec)
        manager.register(pack, package)
        manager.check_pending()
        self.entries += [
            Entry(kind, component.name, component.target, component.summary, package)
            for kind in KINDS
            for components in getattr(manager.hook, f"myocast_{kind}s")()
            for component in components
        ]

    def warnings(self) -> list[str]:
        """The packs that are broken, and the names that clash."""
        packages: dict[tuple[str, str], list[str]] = {}
        for entry in self.entries:
            packages.setdefault((entry.kind, entry.name), []).append(entry.package)
        clashes = [
            f"{' and '.join(owners)} each have a {kind} named {name!r}. Write '{owners[-1]}:{name}' to choose"
            for (kind, name), owners in packages.items()
            if len(owners) > 1
        ]
        return self.problems + clashes

    def has(self, name: str) -> bool:
        return any(name in (entry.name, f"{entry.package}:{entry.name}") for entry in self.entries)

    def find(self, name: str, kind: str | None = None) -> Entry:
        candidates = [entry for entry in self.entries if kind in (None, entry.kind)]
        found = [entry for entry in candidates if name in (entry.name, f"{entry.package}:{entry.name}")]
        if not found:
            error = unknown(kind or "component", name, [entry.name for entry in candidates])
            raise InputError("\n".join([str(error), *self.problems]))
        if len(found) > 1:
            choices = " or ".join(f"'{entry.package}:{entry.name}' ({entry.kind})" for entry in found)
            raise InputError(f"several components are named {name!r}. Write {choices}")
        return found[0]

    def load(self, name: str, kind: str | None = None) -> Any:
        entry = self.find(name, kind)
        try:
            return pkgutil.resolve_name(entry.target) if isinstance(entry.target, str) else entry.target
        except (Exception, SystemExit) as error:
            raise InputError(
                f"the {entry.kind} {name!r} of {entry.package} does not load: {type(error).__name__}: {error}"
            ) from error


@cache
def installed() -> Registry:
    registry = Registry()
    registry.add_installed()
    return registry
