"""The core's own functions, and the function of each installed pack's command, as `myocast.NAME`.

All are imported on first use, so that a pack or `myocast --help` does not wait for pandas. Editors read __init__.pyi.
"""

from typing import Any

from myocast.errors import InputError as InputError
from myocast.errors import NoResult as NoResult
from myocast.hookspec import Command as Command
from myocast.hookspec import Component as Component
from myocast.hookspec import ReportComponent as ReportComponent
from myocast.hookspec import hookimpl as hookimpl


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    from myocast.components import commands

    return commands.function(name)


def __dir__() -> list[str]:
    from myocast.components import commands

    return commands.public_names()
