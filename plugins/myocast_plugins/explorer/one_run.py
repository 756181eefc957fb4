"""The first page: one simulation, redrawn as its controls move."""

from functools import partial
from itertools import groupby

from nicegui import ui

import myocast
from myocast.contracts import Case, Control
from myocast.errors import NoResult
from myocast_plugins.explorer import markup, snapshots, svg
from myocast_plugins.explorer.models import Settings, Start
from myocast_plugins.explorer.snapshots import Snapshot
from myocast_plugins.explorer.widgets import (
    RESEARCH_ONLY,
    Answer,
    Slider,
    State,
    box,
    button,
    choice,
    command_box,
    downloads,
    html,
)


class OneRun:
    def __init__(self, start: Start, state: State) -> None:
        self.view, self.models, self.state = start.view, start.models(over_time=False), state
        if not state:
            state.update(model=next(iter(self.models)), values={}, day=0, case="", pinned=None, moving=True)
        with box("controls", tag="aside"):
            if len(self.models) > 1:
                choice("Model", list(self.models), state["model"], self.choose_model)
            self.panel = box()
        with box("results"):
            self.cases = box("buttons", "cases")
            self.answer = Answer("one-run", self.draw)
            with self.answer.area:
                self.figures = html()
                with box("buttons"):
                    button("Pin this one to compare with", partial(self.pin, True), "main")
                    self.unpin = button("Unpin", partial(self.pin, False))
                    self.moving = ui.checkbox("Animate", value=state["moving"], on_change=self.animate).props("dense")
                self.report = html()
                self.command = command_box()
                files = {
                    "Numbers (CSV)": ("numbers.csv", lambda: self.shown().table.to_csv(index=False)),
                    "Traces (CSV)": ("traces.csv", self.traces),
                    "Figure (SVG)": ("figure.svg", lambda: svg.sheet(self.drawn(self.shown()), RESEARCH_ONLY)),
                }
                downloads(files)
        self.build_controls()

    def build_controls(self) -> None:
        self.model = self.models[self.state["model"]]
        self.sliders: list[Slider] = []
        self.day: Slider | None = None
        with self.panel.clear():
            if last_day := self.view.last_day():
                hint = "0 is the first moment; later, it has adapted"
                since = Control("Time since the change", "", "days", 0, last_day, 5, 0, lambda *_: {}, hint)
                self.day = Slider(since, self.state["day"], self.move)
            controls = self.view.controls(self.model.simulator, self.model.row)
            for group, members in groupby(controls, lambda control: control.group):
                ui.label(group).classes("heading")
                values = self.state["values"]
                self.sliders += [Slider(each, values.get(each.label, each.start), self.move) for each in members]
        with self.cases.clear():
            cases = [Case("Reset", {}), *self.view.cases(self.model.simulator)]
            self.case_buttons = {case.title: button(case.title, partial(self.choose_case, case)) for case in cases}
        self.ask()

    def choose_model(self, label: str) -> None:
        self.state.update(model=label, values={}, day=0, case="")
        self.build_controls()

    def choose_case(self, case: Case) -> None:
        for slider in self.sliders:
            slider.set(case.values.get(slider.control.label, slider.control.start))
        if self.day:
            self.day.set(case.day)
        self.state["case"] = case.title if case.values else ""
        self.ask()

    def move(self, slider: Slider) -> None:
        if slider is not self.day:
            self.state["case"] = ""
        self.ask(slider.problem)

    def ask(self, beside: ui.label | None = None) -> None:
        moved = [slider for slider in self.sliders if slider.value != slider.control.start]
        self.state["values"] = {slider.control.label: slider.value for slider in moved}
        self.state["day"] = self.day.value if self.day else 0
        for title, element in self.case_buttons.items():
            if element.props.get("aria-pressed") != (pressed := str(title == self.state["case"]).lower()):
                element.props["aria-pressed"] = pressed
        day = self.state["day"] or None
        onset = None if day is None else 0
        settings: Settings = {
            name: value for slider in moved for name, value in slider.control.settings(slider.value, onset).items()
        }
        self.answer.ask(partial(snapshots.of_model, self.view, self.model, settings, day), beside)

    def shown(self) -> Snapshot:
        if self.answer.last is None:
            raise NoResult("There is no result yet.")
        return self.answer.last

    def drawn(self, snapshot: Snapshot) -> list[svg.Figure]:
        pinned = {figure.title: figure for figure in self.state["pinned"].figures} if self.state["pinned"] else {}
        return [svg.Figure(figure, pinned.get(figure.title)) for figure in snapshot.figures]

    def draw(self, snapshot: Snapshot) -> None:
        pinned = self.state["pinned"]
        self.figures.content = markup.figures(self.drawn(snapshot), self.state["moving"])
        self.report.content = markup.report(snapshot.values, pinned.values if pinned else None)
        self.command.text = snapshot.command
        self.unpin.visible = bool(pinned)

    def pin(self, keep: bool) -> None:
        if snapshot := self.answer.last:
            self.state["pinned"] = snapshot if keep else None
            self.draw(snapshot)

    def animate(self) -> None:
        self.state["moving"] = self.moving.value
        if self.answer.last:
            self.draw(self.answer.last)

    def traces(self) -> str:
        return myocast.traces(**self.shown().arguments).to_csv(index=False)
