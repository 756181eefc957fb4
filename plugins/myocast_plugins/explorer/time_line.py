"""The editor of a time line: changes on days, each in some of the scenarios."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from nicegui import ui

from myocast.contracts import Control, Event
from myocast.errors import InputError
from myocast_plugins.explorer.models import Settings
from myocast_plugins.explorer.widgets import Slider, State, box, button, choice, named

LETTERS = "ABC"


class TimeLine:
    """It edits `state["events"]`, and calls `changed` with the place for a message."""

    def __init__(self, changes: Sequence[Control], state: State, changed: Callable[[ui.label | None], None]) -> None:
        self.changes, self.state, self.changed = {change.label: change for change in changes}, state, changed
        self.list = box()
        options = {change.label: f"{change.group}: {change.label}" for change in changes}
        self.adding = choice("Add to the time line", options, None, self.add)
        self.build()

    @property
    def events(self) -> list[Event]:
        return self.state["events"]

    def build(self) -> None:
        with self.list.clear():
            for place, event in enumerate(self.events):
                change = self.changes[event.label]
                with named(box("event").props("role=group"), f"{place + 1}. {event.label}"):
                    Slider(
                        change._replace(label=f"{place + 1}. {event.label}"), event.value, partial(self.resize, place)
                    )
                    last_day = max(self.state["last_day"], event.day)
                    when = Control(f"Day of event {place + 1}", "", "", 0, last_day, 1, 0, change.settings)
                    Slider(when, event.day, partial(self.move, place))
                    with box("buttons"):
                        ui.label("In scenario")
                        for letter in LETTERS:
                            tick = ui.checkbox(letter, value=letter in event.scenarios).props("dense")
                            tick.on_value_change(partial(self.toggle, place, letter))
                        button("Remove", partial(self.remove, place))

    def edit(self, place: int, beside: ui.label | None, **fields: Any) -> None:
        self.events[place] = self.events[place]._replace(**fields)
        self.changed(beside)

    def resize(self, place: int, slider: Slider) -> None:
        self.edit(place, slider.problem, value=slider.value)

    def move(self, place: int, slider: Slider) -> None:
        self.edit(place, slider.problem, day=slider.value)

    def toggle(self, place: int, letter: str) -> None:
        self.edit(place, None, scenarios="".join(sorted(set(self.events[place].scenarios) ^ {letter})))

    def add(self, label: str | None) -> None:
        if label:
            self.events.append(Event(label, self.changes[label].start, self.state["today"]))
            self.adding.value = None
            self.build()
            self.changed(None)

    def remove(self, place: int) -> None:
        del self.events[place]
        self.build()
        self.adding.run_method("focus")
        self.changed(None)

    def scenarios(self) -> dict[str, Settings]:
        """The settings of each scenario that has an event."""
        scenarios: dict[str, dict[str, float | str]] = {letter: {} for letter in LETTERS}
        for event in sorted(self.events, key=lambda event: event.day):
            settings = self.changes[event.label].settings(event.value, event.day)
            for letter in event.scenarios:
                if scenarios[letter].keys() & settings.keys():
                    raise InputError(f"In {letter}, two events change the same thing on day {event.day:g}. Move one.")
                scenarios[letter] |= settings
        return {letter: settings for letter, settings in scenarios.items() if settings}

    def titles(self) -> dict[str, str]:
        """Each scenario in words."""
        events = sorted(self.events, key=lambda event: event.day)
        return {
            letter: f"{letter}: " + ", ".join(f"{e.label} on day {e.day:g}" for e in events if letter in e.scenarios)
            for letter in LETTERS
        }
