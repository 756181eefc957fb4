"""`plugins` and `example`: what is installed."""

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
    """The installed components, or one component's options, parameters and outputs."""
    import pandas as pd

    if name is None:
        return pd.DataFrame(components())
    return pd.DataFrame([{"kind": kind, **row} for kind, rows in describe(name).items() for row in rows])


def register(name: str, component: type, summary: str = "") -> None:
    """Make a class of a script or a notebook available as `use = name`, in this process. It may be done again."""
    from myocast import contracts

    kinds = [kind for kind in registry.KINDS if kind != "example"]
    fitting = [k for k in kinds if isinstance(component, type) and issubclass(component, getattr(contracts, k.title()))]
    if not fitting:
        raise InputError(f"{component!r} must be a subclass of one of {', '.join(map(str.title, kinds))}")
    entry = registry.Entry(fitting[0], name, component, summary, SCRIPT)
    entries = registry.installed().entries
    for other in [other for other in entries if other[:2] == entry[:2]]:
        if other.package != SCRIPT:
            raise InputError(f"{other.package} already has a {other.kind} named {name!r}. Choose another name")
        entries.remove(other)
    entries.append(entry)


def components() -> Rows:
    entries = [entry for entry in registry.installed().entries if entry.kind != "example"]
    entries.sort(key=lambda entry: (registry.KINDS.index(entry.kind), entry.name))
    return [{"kind": e.kind, "name": e.name, "package": e.package, "summary": e.summary} for e in entries]


def examples() -> Rows:
    return [{"name": e.name, "summary": e.summary} for e in registry.installed().entries if e.kind == "example"]


def describe(name: str) -> dict[str, Rows]:
    from myocast.contracts import Simulator

    if registry.installed().find(name).kind == "example":
        raise InputError(f"{name!r} is an example. Copy it with `myocast example {name} DIR`")
    cls = registry.installed().load(name)
    described = {"option": option_rows(cls)}
    if issubclass(cls, Simulator) and all(row["default"] != "required" for row in described["option"]):
        simulator = cls()
        for kind, quantities in ("parameter", simulator.parameters()), ("output", simulator.outputs()):
            described[kind] = [
                {"name": key, "unit": q.unit, "range": f"{q.low:g} to {q.high:g}", "meaning": q.meaning}
                for key, q in (quantities or {}).items()
            ]
    return described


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
