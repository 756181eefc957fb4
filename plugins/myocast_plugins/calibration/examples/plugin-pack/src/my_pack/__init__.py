"""Names the pack's components. It is imported whenever myocast starts, so it imports none of them."""

from myocast import Command, Component, ReportComponent, hookimpl

MYOCAST_CONTRACT = 1


@hookimpl
def myocast_simulators() -> list[Component]:
    return [Component("artery", "my_pack.artery:Artery", "A two-element Windkessel that stiffens with time")]


@hookimpl
def myocast_predictors() -> list[Component]:
    return [Component("neighbours", "my_pack.neighbours:Neighbours", "The mean of the most similar patients")]


@hookimpl
def myocast_commands() -> list[Command]:
    return [Command("pulse", "my_pack.pulse:pulse", "my_pack.cli:pulse", "The pulse pressure of each draw")]


@hookimpl
def myocast_report_sections() -> list[ReportComponent]:
    return [ReportComponent("pulse", "my_pack.pulse:PulseSection", "Pulse pressure", run_kinds=("calibration",))]
