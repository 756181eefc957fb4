"""A pack with no heart in it: a draining tank, a linear emulator and a rejection calibrator."""

from myocast import Component, hookimpl


@hookimpl
def myocast_simulators():
    return [Component("tank", "tank_pack.parts:Tank", "A draining tank")]


@hookimpl
def myocast_emulators():
    return [Component("plane", "tank_pack.parts:Plane")]


@hookimpl
def myocast_calibrators():
    return [Component("rejection", "tank_pack.parts:Rejection")]
