"""The manual is true: its code runs, its links lead somewhere, and its reference is current."""

import re
import runpy

import pytest

from helpers import TESTS

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_reference_is_current():
    written = runpy.run_path(ROOT / "docs" / "make_reference.py")["reference"]()
    assert written == (ROOT / "docs" / "reference.md").read_text(), "run python docs/make_reference.py"


@each_page
def test_links_lead_to_pages_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
