from typing import Any

from myocast.components.catalogue import example as example
from myocast.components.catalogue import plugins as plugins
from myocast.components.catalogue import register as register
from myocast.errors import InputError as InputError
from myocast.errors import NoResult as NoResult
from myocast.hookspec import Command as Command
from myocast.hookspec import Component as Component
from myocast.hookspec import ReportComponent as ReportComponent
from myocast.hookspec import hookimpl as hookimpl
from myocast.runs.reports import report as report
from myocast.runs.results import Run as Run
from myocast.runs.results import load as load
from myocast_plugins.functions import *  # noqa: F403

def __getattr__(name: str) -> Any: ...  # the function of another pack's command
