"""A command and a report section that need nothing but the core."""

from pathlib import Path

import pandas as pd
from attrs import frozen

import myocast
from myocast import execution, runs
from myocast.cli import NoReport, Out, print_answer
from myocast.components import choose
from myocast.contracts import ReportSection, Section, Simulator


def drain(rate: float, out: Path | None = None, report: bool = True) -> myocast.Run:
    """Drain a tank of 10 m for ten days."""
    tank = choose(Simulator, {"use": "tank"}, Path()).component
    with runs.writing(out, "draining", {"rate": rate}, overwrite=False) as writer:
        levels = execution.run_here(tank, pd.DataFrame({"start": [10.0], "rate": [rate]}), ["level@10"])
        writer.table("levels", levels)
        writer.finish("Draining", [f"{levels['level@10'][0]:.2f} m are left."], report=report)
    return myocast.load(writer.folder)


def drain_cli(rate: float, out: Out, no_report: NoReport = False) -> None:
    """Drain a tank at a rate per day."""
    print_answer(drain(rate, out, report=not no_report))


@frozen
class Inventory(ReportSection):
    def sections(self, run, trust):
        tables = [name for name in run.summary["holds"] if name.endswith(".csv")]
        return [Section("Inventory", [f"This {run.summary['kind']} has {', '.join(tables)}."])]
