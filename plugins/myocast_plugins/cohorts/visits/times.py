"""Dates and numbers as years."""

import re

import numpy as np
import pandas as pd

from myocast.contracts import Array
from myocast.errors import InputError
from myocast.tables import Column, cell_error, labels
from myocast_plugins.cohorts.data.columns import NUMBER
from myocast_plugins.cohorts.visits.settings import Progression

PER_YEAR = {"years": 1, "months": 12, "days": 365.25}
#: Tried after every separator has become a space.
SPELLINGS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
COMPACT_DATE = r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)"
TIME_OF_DAY = r"[T ]\s*\d{1,2}:\d\d.*$"


def holds_dates(cells: "pd.Series", settings: Progression) -> bool:
    """Digits such as 20160301 are a date whatever the unit, as no record runs for so many days."""
    return not settings.unit or _all_match(labels(cells), COMPACT_DATE)


def _all_match(text: "pd.Series[str]", pattern: str) -> bool:
    return bool(text.count() and text.dropna().str.fullmatch(pattern).all())


def years(table: pd.DataFrame, name: str, settings: Progression) -> Array:
    """NaN where a time is missing."""
    text = labels(table[name])
    distinct = text.dropna().drop_duplicates()
    if settings.unit and not holds_dates(distinct, settings):
        values = Column().read(table, name).to_numpy()
        if _all_match(distinct, r"(19|20)\d\d(0[1-9]|1[0-2])") or 2 * distinct.str.fullmatch(COMPACT_DATE).sum() > len(
            distinct
        ):
            raise InputError(
                f"the column {name!r} looks like dates, not {settings.unit}. Replace unit by a date_format"
            )
        return values / PER_YEAR[settings.unit]
    if not settings.date_format and _all_match(distinct, NUMBER) and not distinct.str.fullmatch(COMPACT_DATE).any():
        raise InputError(
            f'the column {name!r} holds numbers, so give their unit: "years", "months" or "days". If they are dates,'
            " give a date_format"
        )
    dates = _dates(distinct, settings.date_format)
    days = (dates - pd.Timestamp("2000-01-01")) / pd.Timedelta(days=1)
    return text.map(pd.Series(days.to_numpy(), index=distinct)).to_numpy(float) / PER_YEAR["days"]


def _dates(text: "pd.Series[str]", date_format: str | None) -> "pd.Series[pd.Timestamp]":
    days = text.str.replace(TIME_OF_DAY, "", regex=True)
    spaced = days.str.replace(f"^{COMPACT_DATE}$", r"\1 \2 \3", regex=True)
    spaced = spaced.str.replace(r"[-/., ]+", " ", regex=True).str.strip()
    readings = [pd.to_datetime(spaced, format=spelling, errors="coerce") for spelling in SPELLINGS]
    year_first, day_first, month_first, *worded = readings
    dates = year_first
    for reading in worded:
        dates = dates.fillna(reading)
    if date_format:
        try:
            # A time of day may be in the format, in the cells, or in both.
            day_format = re.sub(r"[T ]\s*%[HI].*", "", date_format)
            stated = pd.to_datetime(days, format=day_format, errors="coerce")
            stated = stated.fillna(
                pd.to_datetime(text, format=date_format, errors="coerce", utc=True).dt.tz_localize(None)
            ).dt.normalize()
        except ValueError as error:
            raise InputError(f"date_format: {error}") from None
        dates = stated.fillna(dates)
    else:
        only_day_first, only_month_first = (
            day_first.notna() & month_first.isna(),
            month_first.notna() & day_first.isna(),
        )
        if only_day_first.any() and only_month_first.any():
            other = text[only_day_first].iloc[0]
            raise cell_error(text, int(np.argmax(only_month_first)), f"has the month first, but {other!r} the day")
        differ = day_first.notna() & (day_first != month_first)
        if differ.any() and not (only_day_first | only_month_first).any():
            advice = 'Write dates as 2020-12-31, or give date_format = "%d/%m/%Y" or "%m/%d/%Y"'
            raise cell_error(text, int(np.argmax(differ)), f"is ambiguous: the day or the month may be first. {advice}")
        dates = dates.fillna(month_first if only_month_first.any() else day_first)
    if dates.isna().any():
        advice = f"does not fit {date_format!r}" if date_format else "is not a date like 2020-12-31"
        advice += (
            ". Give a date_format"
            if re.search(r"\d", text[dates.isna()].iloc[0])
            else ". Leave it empty if there is none"
        )
        raise cell_error(text, int(np.argmax(dates.isna())), advice)
    return dates
