"""The sections of a report.html that a format 1 run folder holds."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from myocast.contracts import Section
from myocast.errors import InputError
from myocast.files import read_text
from myocast.reporting.page import Page

if TYPE_CHECKING:
    from bs4 import Tag


def read_page(path: Path) -> Page:
    from bs4 import BeautifulSoup

    html = BeautifulSoup(read_text(path), "html.parser")
    title, subtitle = html.select_one("header h1"), html.select_one("header h1 + p")
    if title is None:
        raise InputError(f"{path} is not a report of myocast's")
    page = Page(title=title.text, subtitle=subtitle.text if subtitle else "", sections=[])
    for heading in html.select("section > h2"):
        position = {"Answer": Section.ANSWER, "Settings": Section.SETTINGS}.get(heading.text, Section.RESULTS)
        blocks = [_block(tag) for tag in heading.find_next_siblings()]
        page["sections"].append({"title": heading.text, "position": position, "blocks": blocks})
    return page


def _block(tag: "Tag") -> dict[str, Any]:
    if image := tag.select_one("img"):
        png = str(image["src"]).removeprefix("data:image/png;base64,")
        return {"kind": "picture", "png": png, "caption": image["alt"], "width": image["width"]}
    if rows := tag.select("tr"):
        header, *cells = ([(cell.text, cell.has_attr("class")) for cell in row.select("th, td")] for row in rows)
        return {"kind": "table", "header": header, "rows": cells}
    return {"kind": "note" if tag.has_attr("class") else "text", "text": tag.text}
