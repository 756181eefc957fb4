"""A forecast in tables, in words and as a page."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from myocast import names, reporting, runs
from myocast.contracts import OK, Note, Picture, Section
from myocast.execution import Executor, failure_counts
from myocast.reporting import cell_text, sections_or_fault, settings_section
from myocast_plugins.calibration.forecast import tallies
from myocast_plugins.calibration.forecast.request import Request
from myocast_plugins.calibration.forecast.scenarios import UNCHANGED
from myocast_plugins.calibration.forecast.tallies import Results
from myocast_plugins.calibration.observations import total_sd
from myocast_plugins.calibration.report.curves import curves, output_labels

MOST_SHOWN = 6  # outputs in the figure and the tables
MOST_ROWS = 300  # of a table on the page
TITLES = {
    "chances": "Chances",
    "against": "Against the observations",
    "differences": f"Scenarios minus {UNCHANGED}, draw by draw",
    "outcomes": "Outcomes",
}


class Presentation(NamedTuple):
    answer: list[str]
    sections: list[Section]


def present(request: Request, results: Results, writer: runs.RunWriter, executor: Executor) -> Presentation:
    """Also writes the summary tables."""
    fitted = total_sd(pd.concat([stage.observations for stage in request.study.stages]))
    outputs = list(results[UNCHANGED].columns.drop("status"))
    given, days = names.bases_of(outputs), set(request.days)
    latest_first = sorted(fitted.index, key=lambda name: -(names.split(name)[1] or 0))
    bases = [base for base in names.bases_of([*request.asked, *latest_first]) if base in given]
    bases = (bases or given)[:MOST_SHOWN]
    shown = [name for base in bases for name in outputs if names.split(name)[0] == base]
    shown = [name for name in shown if names.split(name)[1] in days] or shown

    whole = {
        name: pd.concat([request.inputs.assign(**request.scenarios[name]), results[name]], axis=1) for name in results
    }
    tables = {"chances": tallies.chances(whole, request.chances)}
    if len(request.observed):
        tables["against"] = tallies.against(whole, request.observed)
    if len(results) > 1:
        tables["differences"] = tallies.differences(whole, shown)
    tables["outcomes"] = tallies.outcomes(whole, shown)
    for name, table in tables.items():
        writer.table(name, table)

    last_day = max(names.days_of(shown), default=None)
    final = [name for name in shown if names.split(name)[1] == last_day]
    headline = [name for name in final if name in request.asked] or final
    findings = _findings(tables, headline[:3], len(results) > 1)
    notes = [*filter(None, [request.study.tables.note]), *_notes(request, results)]
    meaning = request.source.summary.get("meaning", "")
    answer: list[str | Note | Picture | pd.DataFrame] = [*findings, *map(Note, notes), meaning]
    sections = [Section(TITLES[name], _shown(table, name)) for name, table in tables.items() if len(table)]
    simulator = request.study.model.simulator
    if request.days and bases and any((result["status"] == OK).any() for result in results.values()):
        observations = request.observed.combine_first(fitted)
        for section in sections_or_fault("", lambda: [_courses(request, results, bases, observations, executor)]):
            answer[len(findings) : len(findings)] = section.blocks
        sections += sections_or_fault("The simulator", lambda: simulator.sections(request.inputs, request.days))
    settings = {"seed": request.seed, **request.settings(), "simulator": writer.summary["study"]["simulator"]}
    return Presentation(
        [*findings, *notes, meaning], [Section("Answer", answer), *sections, settings_section(settings)]
    )


def _courses(
    request: Request, results: Results, bases: Sequence[str], observations: pd.DataFrame, executor: Executor
) -> Section:
    groups = {name: curves(*request.setup(name), results[name], bases, executor) for name in results}
    caption = "Each scenario's median and 90% band. The baseline is drawn just before day 0."
    return Section(
        "", [reporting.fans(groups, observations, output_labels(request.study.model.simulator, bases), caption)]
    )


def _shown(table: pd.DataFrame, name: str) -> list[str | pd.DataFrame]:
    bounds = (
        {"lower": "failed as no", "upper": "failed as yes"} if name == "chances" else {"lower": "5%", "upper": "95%"}
    )
    titled = table.rename(columns=lambda column: bounds.get(column, column.replace("_", " ")))
    if len(table) <= MOST_ROWS:
        return [titled]
    return [f"The first {MOST_ROWS} of the {len(table):,} rows in {name}.csv:", titled.head(MOST_ROWS)]


def _findings(tables: Mapping[str, pd.DataFrame], headline: Sequence[str], several: bool) -> list[str]:
    def under(row: Mapping[Any, Any]) -> str:
        return f" [{row['scenario']}]" if several else ""

    def spread(row: Mapping[Any, Any]) -> str:
        return f"{cell_text(row['median'])} (90% of draws: {cell_text(row['lower'])} to {cell_text(row['upper'])})"

    def rows(name: str, outputs: Sequence[str] | None = None) -> list[dict[Any, Any]]:
        records = tables[name].to_dict("records") if name in tables else []
        return [row for row in records if outputs is None or (row["output"] in outputs and pd.notna(row["median"]))]

    lines = []
    for row in rows("chances"):
        share = f"{row['probability']:.0%}" if row["failed"] != row["draws"] else "unknown"
        both_ways = f"; {row['lower']:.0%} to {row['upper']:.0%} with the failed draws counted both ways"
        counted = f"{row['true']} of {row['draws'] - row['failed']} draws"
        lines.append(
            f"Chance that {row['chance']}{under(row)}: {share} ({counted}){both_ways if row['failed'] else ''}."
        )
    for row in rows("against"):
        observed = f"observed {cell_text(row['observed'])} ± {cell_text(row['sd'])}"
        lines.append(f"{row['output']}{under(row)}: {spread(row)}; {observed}: {row['verdict']} ({row['z']:+.1f} SD).")
    if "against" not in tables:
        lines += [f"{row['output']}{under(row)}: {spread(row)}." for row in rows("outcomes", headline)]
    lines += [
        f"{row['scenario']} changes {row['output']} by {spread(row)}; lower than {UNCHANGED} in"
        f" {row['share_lower']:.0%} of {row['pairs']} draws."
        for row in rows("differences", headline)
    ]
    return lines


def _notes(request: Request, results: Results) -> list[str]:
    notes = []
    last = request.source.summary["stages"][-1]
    if last["verified"] < last["draws"]:
        notes.append(f"{last['draws'] - last['verified']} of the draws were matched on an emulator only.")
    for name, result in results.items():
        if failed := int((result["status"] != OK).sum()):
            notes.append(
                f"{failed} of {len(result)} draws failed under {name}, and from then on the medians and bands"
                f" leave them out: {failure_counts(result['status'])}."
            )
        if name != UNCHANGED and result.equals(results[UNCHANGED]):
            notes.append(f"The scenario {name} changes no output. Check its names, and that it starts by the last day.")
        simulator, table = request.setup(name)
        try:
            caveats = simulator.caveats(table, request.days, list(request.draws.columns))
        except Exception as error:
            caveats = [f"the simulator's caveats are missing, for it raised {type(error).__name__}: {error}"]
        notes += [f"Under {name}, {caveat}" for caveat in caveats]
    return notes
