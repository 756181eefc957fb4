"""A pack with no heart in it, which brings one of nearly everything."""

from myocast import Command, Component, ReportComponent, hookimpl


@hookimpl
def myocast_commands():
    return [Command("drain-tank", "tank_pack.draining:drain", "tank_pack.draining:drain_cli", "Drain a tank")]


@hookimpl
def myocast_simulators():
    return [Component("tank", "tank_pack.parts:Tank", "A draining tank")]


@hookimpl
def myocast_emulators():
    return [Component("plane", "tank_pack.parts:Plane")]


@hookimpl
def myocast_calibrators():
    return [Component("rejection", "tank_pack.parts:Rejection")]


@hookimpl
def myocast_likelihoods():
    return [Component("dipstick", "tank_pack.statistics:Dipstick")]


@hookimpl
def myocast_tasks():
    return [Component("log-regression", "tank_pack.statistics:LogRegression")]


@hookimpl
def myocast_report_sections():
    return [ReportComponent("inventory", "tank_pack.draining:Inventory")]
