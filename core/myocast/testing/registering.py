"""A component under test, where a study can name it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from myocast import options
from myocast.components import registry
from myocast.components.catalogue import register


@contextmanager
def isolated() -> Iterator[registry.Registry]:
    installed = registry.installed()
    entries, problems = list(installed.entries), list(installed.problems)
    try:
        yield installed
    finally:
        installed.entries, installed.problems = entries, problems


@contextmanager
def as_table(component: Any) -> Iterator[dict[str, Any]]:
    """A study's table that builds this component again."""
    with isolated():
        register("under-test", type(component))
        yield {"use": "under-test", **{name: getattr(component, name) for name in options.fields(type(component))}}
