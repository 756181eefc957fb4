"""`plugins` and `example`: what is installed."""

import inspect
import shutil
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from myocast.components import registry
from myocast.errors import InputError
from myocast.files import PathLike, plain

if TYPE_CHECKING:
    import pandas as pd

Rows = list[dict[str, str]]
SCRIPT = "(script)"  # in place of a package


def plugins(name: str | None = None) -> "pd.DataFrame":
    """List what the installed packs bring, or describe one component or command.

    Without `name`, the columns are kind, name, package and summary. With it there is a row for each option, and for a
    simulator's parameters and outputs or a command's arguments; the column `kind` says which.
    """
    import pandas as pd

    if name is None:
        return pd.DataFrame(components())
    rows = [{"kind": kind, **row} for entry in named(name) for kind, found in details(entry).items() for row in found]
    columns = dict.fromkeys(["kind", "name", "type", "default", "meaning", *(key for row in rows for key in row)])
    return pd.DataFrame(rows, columns=list(columns))


def register(name: str, component: type, summary: str = "") -> None:
    """Make a class of a script or a notebook available as `use = name`, in this process.

    `component` is a subclass of one of `myocast.contracts`. Registering a name again replaces its class.
    """
    from myocast import contracts

    kinds = [
        kind
        for kind, contract in registry.CONTRACTS.items()
        if isinstance(component, type) and issubclass(component, getattr(contracts, contract))
    ]
    if not kinds:
        raise InputError(f"{component!r} must be a subclass of one of {', '.join(registry.CONTRACTS.values())}")
    installed = registry.installed()
    for other in installed.of_kind(kinds[0]):
        if other.name == name:
            if other.package != SCRIPT:
                raise InputError(f"{other.package} already has a {other.kind} named {name!r}. Choose another name")
            installed.entries.remove(other)
    installed.entries.append(registry.Entry(kinds[0], name, component, summary, SCRIPT))


def components() -> Rows:
    entries = [entry for entry in registry.installed().entries if entry.kind != "example"]
    entries.sort(key=lambda entry: (registry.KINDS.index(entry.kind), entry.name))
    return [{"kind": e.kind, "name": e.name, "package": e.package, "summary": e.summary} for e in entries]


def examples() -> Rows:
    return [{"name": e.name, "summary": e.summary} for e in registry.installed().entries if e.kind == "example"]


def named(name: str) -> list[registry.Entry]:
    """The components and commands of a name, which things of different kinds may share."""
    found = [entry for entry in registry.installed().find_all(name) if entry.kind != "example"]
    if not found:
        raise InputError(f"{name!r} is an example. Copy it with `myocast example {name} DIR`")
    return found


def details(entry: registry.Entry) -> dict[str, Rows]:
    """Rows of text under the headings "option", "parameter" and "output" or, for a command, "argument"."""
    from myocast.contracts import Simulator

    if entry.kind == "command":
        return {"argument": _argument_rows(entry.load())}
    cls = entry.load()
    described = {"option": option_rows(cls)}
    if issubclass(cls, Simulator) and all(row["default"] != "required" for row in described["option"]):
        simulator = cls()
        for kind, quantities in ("parameter", simulator.parameters()), ("output", simulator.outputs()):
            described[kind] = [
                {"name": key, "unit": q.unit, "range": f"{q.low:g} to {q.high:g}", "meaning": q.meaning}
                for key, q in (quantities or {}).items()
            ]
    return described


def _argument_rows(function: Any) -> Rows:
    """The parameters of a command's Python function."""
    stars: dict[Any, str] = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    rows = []
    for parameter in inspect.signature(function).parameters.values():
        name = stars.get(parameter.kind, "") + parameter.name
        if parameter.default is not parameter.empty:
            rows.append({"name": name, "default": repr(parameter.default)})
        else:
            rows.append({"name": name, "default": "" if name.startswith("*") else "required"})
    return rows


def option_rows(cls: type) -> Rows:
    import attrs

    from myocast import options

    def shown(default: Any) -> str:
        default = default.factory() if hasattr(default, "factory") else default
        return "required" if default is attrs.NOTHING else "" if default is None else str(plain(default))

    return [
        {
            "name": key,
            "type": options.describe(f.type),
            "default": shown(f.default),
            "meaning": f.metadata.get("help", ""),
        }
        for key, f in options.fields(cls).items()
    ]


def example(name: str | None = None, folder: PathLike | None = None) -> "pd.DataFrame | Path":
    """List the bundled studies, or copy one into `folder` (by default one of its name) and return that."""
    if name is None:
        import pandas as pd

        return pd.DataFrame(examples())
    package, _, inside = str(registry.installed().find(name, "example").target).partition(":")
    target = Path(folder or name)
    with resources.as_file(resources.files(package)) as root:
        sources = [path for path in sorted((root / inside).rglob("*")) if path.is_file() and path.suffix != ".pyc"]
        copies = {target / path.relative_to(root / inside): path for path in sources}
        for copy, source in copies.items():
            if copy.exists() and copy.read_bytes() != source.read_bytes():
                raise InputError(f"{copy} exists and differs from the example's. Choose another folder")
        for copy, source in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    return target
