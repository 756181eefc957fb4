"""The command line: a thin layer on the functions of the same names. It imports little, so that help is quick."""

import gc
import signal
import sys

import typer

from myocast.cli.catalogue import example, plugins
from myocast.errors import InputError, NoResult
from myocast_plugins.calibration.cli import calibrate, forecast, simulate
from myocast_plugins.cohorts.cli import explain, features, generate, predict, train

app = typer.Typer(
    help="Forecast how a heart will change, and how sure that is. For research use only.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in example, simulate, calibrate, forecast, features, train, predict, generate, explain, plugins:
    app.command()(command)


def main() -> None:
    gc.set_threshold(100_000)  # at the default of 700, collecting slows the back ends' imports
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that scratch files are removed
    try:
        app(prog_name="myocast")
    except NoResult as error:
        print(error, file=sys.stderr)
        sys.exit(1)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
