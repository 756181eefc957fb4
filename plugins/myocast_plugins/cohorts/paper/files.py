"""Writing the folder."""

import re
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from myocast.contracts import Picture, Section
from myocast.errors import InputError
from myocast.reporting import save_pictures
from myocast.runs import RunWriter
from myocast.tables import Column
from myocast_plugins.cohorts.evaluation.comparison import SUBGROUPS
from myocast_plugins.cohorts.learning.learner import FittedModel
from myocast_plugins.cohorts.paper import tripod
from myocast_plugins.cohorts.paper.coefficients import baseline_hazard_table, coefficient_table
from myocast_plugins.cohorts.report.training import MOST_TABLE_ROWS
from myocast_plugins.cohorts.tasks.figures import Row

FOLDER = "paper"
LONGEST_NAME = 60


def save_texts(
    writer: RunWriter, patients: pd.DataFrame, methods: str, kinds: set[str], scores: Sequence[Section]
) -> list[Section]:
    """Write all but the figures and the coefficients, and return what the report shows of it.

    `kinds` says what the run is, for `tripod.checklist`.
    """
    writer.table(f"{FOLDER}/patients", patients)
    with writer.subfolder(FOLDER) as folder:
        (folder / "methods.txt").write_text(methods + "\n", encoding="utf-8")
    has_subgroups = f"{SUBGROUPS}.csv" in writer.summary["holds"]
    writer.table(f"{FOLDER}/tripod", tripod.checklist({*kinds, SUBGROUPS} if has_subgroups else kinds))
    _save_tables(writer, scores)
    return [Section("The patients", [patients[:MOST_TABLE_ROWS]]), Section("Methods", [methods], Section.SETTINGS - 1)]


def save_coefficients(writer: RunWriter, models: Sequence[FittedModel], columns: Mapping[str, Column]) -> None:
    tables = {
        "coefficients": [coefficient_table(model, columns) for model in models],
        "baseline-hazard": [baseline_hazard_table(model) for model in models],
    }
    for name, by_target in tables.items():
        if parts := [table for table in by_target if table is not None]:
            writer.table(f"{FOLDER}/{name}", pd.concat(parts))


def _save_tables(writer: RunWriter, sections: Sequence[Section]) -> None:
    """The tables of numbers behind the figures. Those are the ones with an `attrs["name"]`."""
    taken: set[str] = set()
    for section in sections:
        for block in section.blocks:
            if isinstance(block, pd.DataFrame) and "name" in block.attrs:
                name = _file_name(f"{section.title} {block.attrs['name']}", taken)
                writer.table(f"{FOLDER}/{name}", block)


def save_figures(writer: RunWriter, sections: Sequence[Section]) -> None:
    """Each figure alone, as SVG and PDF, and a list of their captions."""
    taken: set[str] = set()
    captions = []
    with writer.subfolder(f"{FOLDER}/figures") as folder:
        for title, picture in _pictures(sections):
            name = _file_name(title, taken)
            try:
                for suffix in "svg", "pdf":
                    save_pictures([picture], folder / f"{name}.{suffix}")
                captions.append(f"{name}: {title}. {picture.caption}\n")
            except InputError as error:  # as on the page, a plugin's faulty figure costs no other result
                captions.append(f"{name}: {error}\n")
        (folder / "captions.txt").write_text("".join(captions), encoding="utf-8")


def _pictures(sections: Sequence[Section]) -> Iterator[tuple[str, Picture]]:
    for section in sections:
        for block in section.blocks:
            if isinstance(block, Row):
                yield from ((f"{section.title}: {title}", panel) for title, panel in block.alone.items())
            elif isinstance(block, Picture):
                yield section.title, block


def _file_name(title: str, taken: set[str]) -> str:
    """A name that every file system takes, and that is not yet `taken`."""
    words = "-".join(re.findall(r"[a-z0-9]+(?:\.\d+)?", title.lower())) or "untitled"
    if len(words) > LONGEST_NAME:
        words = f"{words[: LONGEST_NAME // 2]}-{words[-LONGEST_NAME // 2 :]}"
    name, count = words, 1
    while name in taken:
        count += 1
        name = f"{words}-{count}"
    taken.add(name)
    return name
