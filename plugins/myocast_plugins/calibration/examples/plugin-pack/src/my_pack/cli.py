"""The command line: a thin layer on the Python function. It is imported only when its command is run."""

import myocast
from myocast.cli import OutFile, RunFolder, deliver


def pulse(run: RunFolder, out: OutFile = None) -> None:
    """Write the pulse pressure of each draw."""
    deliver(myocast.pulse(run), out)
