"""A study's [progression] table."""

from typing import Any, Literal

from attrs import frozen

from myocast.errors import InputError
from myocast.options import option

SHORTEST, LONGEST = 0.001, 100  # horizons, in years


@frozen
class Progression:
    time: str = option(help="the column of the visits' dates or times")
    horizon: float | tuple[float, ...] = option((), help="years from a visit to what is predicted, or several such")
    tolerance: float | None = option(None, help="years that a follow-up may be off; by default a quarter", low=0)
    unit: Literal["years", "months", "days"] | None = option(None, help="of times that are numbers")
    date_format: str | None = option(None, help='of dates that could be read in two ways, as in "%d/%m/%Y"')
    events: Any = option(None, help="a table of the id, `date` and `event`")
    medications: Any = option(None, help="a table of the id, `medication`, `start` and `stop`")

    def __attrs_post_init__(self) -> None:
        if strays := [years for years in self.horizons if not SHORTEST <= years <= LONGEST]:
            raise InputError(f"horizon is {strays[0]}, but must be from {SHORTEST} to {LONGEST}")
        if any(self.window(years) >= years for years in self.horizons):
            raise InputError("the tolerance must be less than the horizon, or a visit would be its own follow-up")
        if self.unit and self.date_format:
            raise InputError("give a unit for times that are numbers, or a date_format for dates, but not both")

    @property
    def horizons(self) -> list[float]:
        """In rising order. A study of an event has none here, as its task has them."""
        return sorted(set(self.horizon)) if isinstance(self.horizon, tuple) else [self.horizon]

    def window(self, horizon: float) -> float:
        return horizon / 4 if self.tolerance is None else self.tolerance

    @property
    def records(self) -> dict[str, Any]:
        given = {"events": self.events, "medications": self.medications}
        return {name: source for name, source in given.items() if source is not None}
