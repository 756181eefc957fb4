"""Results apart from reports: a page is built from its folder, with the sections of every pack."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from attrs import frozen

import myocast
from helpers import TESTS, cli
from myocast import runs
from myocast.components.registry import Entry
from myocast.contracts import Note, Picture, ReportSection, Section

FORMAT_1 = sorted(path.parent.name for path in (TESTS / "format-1").glob("*/report.html"))


def finished(out="run", sections=(), **keys):
    with runs.writing(out, "count", {"seed": 1}, overwrite=True) as writer:
        writer.table("counts", pd.DataFrame({"n": [1, 2]}))
        writer.finish("Counting", ["Three."], notes=["Roughly."], sections=sections, settings={"by": "hand"}, **keys)
    return myocast.load(writer.folder)


def headings(run):
    return re.findall("<h2>(.*)</h2>", run.report.read_text())


def body(page):
    return page.partition("<body>")[2].split()


@frozen
class Total(ReportSection):
    def sections(self, run, trust):
        if run.summary["kind"] == "count":
            yield Section("Answer", [f"The total is {run.table('counts').n.sum()}."], Section.ANSWER)
        yield Section("Trust", [f"Trusted: {trust}."], Section.RESULTS)


def test_sections_are_ordered_and_joined(isolated_registry):
    myocast.register("total", Total)
    run = finished(sections=[Section("Details", ["Fine print."]), Section("Empty", [])])
    assert headings(run) == ["Answer", "Trust", "Details", "Settings"]
    assert re.search(r"Three\..*Roughly\..*The total is 3\..*<h2>Trust", run.report.read_text(), re.DOTALL)
    assert run.summary["answer"] == ["Three.", "Roughly."]


def test_a_skipped_page_is_written_later_from_the_moved_folder():
    picture = Picture(lambda figure: figure.subplots().plot([1, 2]), "A line")
    sections = [Section("Mine", ["<b>", Note("Mind"), picture, pd.DataFrame({0: [1234.5], "text": ["a"]})])]
    page = finished("with", sections).report.read_text()
    assert not finished("without", sections, report=False).report.exists()
    Path("without").rename("moved")
    assert cli("report", "moved").stdout == f"Report: {Path('moved/report.html')}\n"
    assert Path("moved/report.html").read_text() == page
    assert all(part in page for part in ("&lt;b&gt;", "data:image/png", "1,234", "hand"))
    assert not finished("moved", report=False).report.exists()


def test_a_pack_installed_later_adds_to_a_page_and_is_trusted_only_if_asked(isolated_registry):
    run = finished()
    myocast.register("total", Total)
    assert "Trusted: False" in myocast.report(run).report.read_text()
    assert "Trusted: True" in myocast.report("run", trust=True).report.read_text()


@pytest.mark.parametrize("result", [lambda: 1 / 0, lambda: ["text"], lambda: None, lambda: [Section("A", [], "last")]])
def test_a_faulty_section_is_named_and_costs_nothing_else(result, isolated_registry):
    myocast.register("faulty", type("Faulty", (ReportSection,), {"sections": lambda *_: result()}))
    myocast.register("total", Total)
    assert headings(finished()) == ["Answer", "Trust", "(script):faulty", "Settings"]


def test_a_section_is_imported_only_for_its_kinds_of_run(isolated_registry):
    for kind in "count", "other":
        isolated_registry.entries.append(Entry("report_section", kind, "absent:Section", "", "p", run_kinds=(kind,)))
    run = finished()
    assert headings(run) == ["Answer", "p:count", "Settings"]
    assert "does not load" in run.report.read_text()


def test_an_unfinished_or_damaged_run_is_refused_and_keeps_its_page():
    with runs.writing("unfinished", "count", {}, overwrite=False), pytest.raises(myocast.InputError, match="in use"):
        myocast.report("unfinished")
    assert "unfinished run" in cli("report", "unfinished", status=2).stderr
    page = finished().report.read_text()
    for damaged in "[]", "{", '{"title": "", "subtitle": "", "sections": [1]}':
        Path("run/sections.json").write_text(damaged)
        with pytest.raises(myocast.InputError, match=r"sections\.json"):
            myocast.report("run")
    assert Path("run/report.html").read_text() == page


@pytest.mark.parametrize("name", FORMAT_1)
def test_a_format_1_page_is_rebuilt_whole_and_gains_sections(name, isolated_registry):
    run = myocast.load(shutil.copytree(TESTS / "format-1" / name, "run"))
    original = run.report.read_text()
    expected = re.sub(r"<section>\s*<h2>[^<]*</h2>\s*</section>", "", original)  # the fixtures have no figures
    for _ in range(2):
        assert body(myocast.report(run).report.read_text()) == body(expected)
    assert Path("run/report-original.html").read_text() == original
    myocast.register("total", Total)
    assert "Trust" in headings(myocast.report(run))


def test_a_format_1_page_keeps_its_figures():
    run = finished(sections=[Section("Mine", [Picture(lambda figure: figure.subplots().plot([1, 2]), 'A "line"')])])
    page = run.report.read_text()
    Path("run/sections.json").unlink()
    runs.RunWriter(run.folder, run.summary).update(format=1)
    assert myocast.report("run").report.read_text() == page
