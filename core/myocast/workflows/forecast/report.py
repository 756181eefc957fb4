"""A forecast in words and as a page."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from myocast.contracts import OK, Note, Picture, Section
from myocast.model import failure_counts
from myocast.report import cell_text, write_report
from myocast.workflows.forecast.scenarios import UNCHANGED
from myocast.workflows.forecast.tallies import Results


def findings(tables: Mapping[str, pd.DataFrame], headline: Sequence[str], several: bool) -> list[str]:
    def under(row: Mapping[object, object]) -> str:
        return f" [{row['scenario']}]" if several else ""

    def spread(row: Mapping[object, object]) -> str:
        return f"{cell_text(row['median'])} (90% of draws: {cell_text(row['lower'])} to {cell_text(row['upper'])})"

    def rows(name: str, outputs: Sequence[str] | None = None) -> list[dict[object, object]]:
        records = tables[name].to_dict("records") if name in tables else []
        return [dict(row) for row in records if outputs is None or row["output"] in outputs]  # type: ignore[arg-type]

    lines = []
    for row in rows("chances"):
        share = f"{row['probability']:.0%}" if row["failed"] != row["draws"] else "unknown"
        both_ways = f"; {row['lower']:.0%} to {row['upper']:.0%} with the failed draws counted both ways"
        lines.append(f"Chance that {row['chance']}{under(row)}: {share}{both_ways if row['failed'] else ''}.")
    for row in rows("against"):
        observed = f"observed {cell_text(row['observed'])} ± {cell_text(row['sd'])}"
        lines.append(f"{row['output']}{under(row)}: {spread(row)}; {observed}: {row['verdict']} ({row['z']:+.1f} SD).")
    if "against" not in tables:
        lines += [f"{row['output']}{under(row)}: {spread(row)}." for row in rows("outcomes", headline)]
    for row in rows("differences", headline):
        lines.append(
            f"{row['scenario']} changes {row['output']} by {spread(row)}; lower than {UNCHANGED} in"
            f" {row['share_lower']:.0%} of {row['pairs']} draws."
        )
    return lines


def failures(results: Results) -> list[str]:
    return [
        f"{failed} of {len(result)} draws failed under {scenario}, and the medians and bands leave them out:"
        f" {failure_counts(result['status'])}."
        for scenario, result in results.items()
        if (failed := int((result["status"] != OK).sum()))
    ]


def write_forecast_report(
    path: Path,
    answer: Sequence[str | Note],
    fans: Sequence[Picture],
    tables: Mapping[str, pd.DataFrame],
    more: Sequence[Section],
) -> None:
    titles = {
        "chances": "Chances",
        "against": "Against the observations",
        "differences": f"Scenarios minus {UNCHANGED}, draw by draw",
        "outcomes": "Outcomes",
    }
    intervals = {"lower": "5%", "upper": "95%"}
    sections = [Section("Answer", [*answer, *fans])]
    for name, title in titles.items():
        if name in tables and len(tables[name]):
            table = tables[name] if name == "chances" else tables[name].rename(columns=intervals)
            sections.append(Section(title, [table.rename(columns=lambda column: column.replace("_", " "))]))
    write_report(path, "Forecast", [*sections, *more])
