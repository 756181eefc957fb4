"""Figures and tables as HTML. Every text in them is escaped."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby

import pandas as pd
from jinja2 import Environment

from myocast.contracts import Reading
from myocast_plugins.explorer import svg

REPORT = Environment(autoescape=True).from_string(
    """<div class="report">{% for group, rows in groups %}<table><thead><tr><th scope="col">{{ group }}</th>
<th scope="col" colspan="2">Value</th>{% if pinned %}<th scope="col">Pinned</th>{% endif %}
{% if rows | selectattr("usual") | list %}<th scope="col">Normal</th>{% endif %}</tr></thead><tbody>
{% for row in rows %}<tr{% if row.flag %} class="flagged"{% endif %}><th scope="row">{{ row.label }}</th>
<td class="value"><span data-output="{{ row.output }}">{{ row.value }}</span></td>
<td class="unit">{{ row.unit }} {% if row.flag %}
<b role="img" aria-label="{{ row.flag }}">{{ "▲" if row.flag == "high" else "▼" }}</b>{% endif %}</td>
{% if pinned %}<td data-pinned="{{ row.output }}">{{ row.pinned }}</td>{% endif %}
{% if row.usual %}<td class="usual">{{ row.usual }}</td>{% endif %}</tr>
{% endfor %}</tbody></table>{% endfor %}</div>"""
)


def number(reading: Reading, value: float) -> str:
    """A value in the simulator's unit, as text in the reading's."""
    if math.isnan(value):
        return "–"
    return (
        f"{reading.factor * value:z.4g}"
        if reading.decimals is None
        else f"{reading.factor * value:z.{reading.decimals}f}"
    )


def figures(shown: Sequence[svg.Figure], moving: bool = True) -> str:
    cells = "".join(f"<div>{svg.one(figure, moving)}</div>" for figure in shown)
    return f'<div class="figures">{cells}</div>'


def report(values: Mapping[Reading, float], pinned: Mapping[Reading, float] | None = None) -> str:
    earlier = {reading.output: number(reading, value) for reading, value in (pinned or {}).items()}

    def row(reading: Reading) -> dict[str, str]:
        (low, high), text = reading.usual, number(reading, values[reading])
        rounded = math.nan if math.isnan(values[reading]) else float(text)
        usual = f"{low:g}–{high:g}" if math.isfinite(high - low) else f"≥ {low:g}" if low > -math.inf else f"≤ {high:g}"
        return {
            "output": reading.output,
            "label": reading.label,
            "value": text,
            "unit": reading.unit,
            "flag": "high" if rounded > high else "low" if rounded < low else "",
            "pinned": earlier.get(reading.output, ""),
            "usual": usual if math.isfinite(low) or math.isfinite(high) else "",
        }

    groups = [(group, list(map(row, readings))) for group, readings in groupby(values, lambda reading: reading.group)]
    return REPORT.render(groups=groups, pinned=bool(pinned))


def table(rows: pd.DataFrame) -> str:
    return rows.to_html(index=False, border=0, classes="plain", na_rep="–", justify="left")
