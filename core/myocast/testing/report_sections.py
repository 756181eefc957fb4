"""The suite of a report section. Each check is named after the property that it tests."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from myocast import runs
from myocast.contracts import Note, Picture, ReportSection, Section
from myocast.files import PathLike, checksum
from myocast.reporting.page import drawn, rendered


def report_section(component: ReportSection, run: runs.Run | PathLike) -> list[Callable[[], None]]:
    """Each check works on a copy of the run's folder, in another place."""
    original = runs.load(run)

    @contextmanager
    def copied() -> Iterator[runs.Run]:
        with tempfile.TemporaryDirectory() as folder:
            yield runs.load(shutil.copytree(original.folder, Path(folder, original.folder.name)))

    def sections_of(some_run: runs.Run) -> list[Any]:
        try:
            return list(component.sections(some_run, False))
        except Exception as error:
            raise AssertionError(f"it raised {type(error).__name__}: {error}") from error

    def gives_sections_of_known_blocks() -> None:
        with copied() as copy:
            sections = sections_of(copy)
        assert sections, "give a run that it has something to say about"
        for section in sections:
            assert isinstance(section, Section) and section.title, f"{section!r} is not a Section with a title"
            assert not isinstance(section.blocks, str), "the blocks must be a list"
            for block in section.blocks:
                assert isinstance(block, str | Note | Picture | pd.DataFrame), f"a block cannot be {block!r}"

    def draws_its_pictures() -> None:
        with copied() as copy:
            blocks = [block for section in sections_of(copy) for block in section.blocks]
            for picture in (block for block in blocks if isinstance(block, Picture)):
                try:
                    with drawn(picture) as figure:
                        figure.draw_without_rendering()
                except Exception as error:
                    raise AssertionError(f"{picture.caption!r} raised {type(error).__name__}: {error}") from error

    def is_the_same_wherever_the_folder_is() -> None:
        with copied() as first, copied() as second:
            assert rendered(sections_of(first)) == rendered(sections_of(second))

    def leaves_the_folder_alone() -> None:
        with copied() as copy:
            before = _checksums(copy.folder)
            rendered(sections_of(copy))
            assert _checksums(copy.folder) == before

    def copes_with_a_run_that_has_no_result() -> None:
        identity = {key: value for key, value in original.summary.items() if key in ("seed", "study")}
        with runs.writing(None, original.summary["kind"], identity, overwrite=False) as writer:
            writer.finish("Nothing", ["Nothing was found."], status=runs.NO_RESULT, report=False)
        sections_of(runs.load(writer.folder))

    return [
        gives_sections_of_known_blocks,
        draws_its_pictures,
        is_the_same_wherever_the_folder_is,
        leaves_the_folder_alone,
        copes_with_a_run_that_has_no_result,
    ]


def _checksums(folder: Path) -> dict[Path, str]:
    return {path: checksum(path) for path in folder.rglob("*") if path.is_file()}
