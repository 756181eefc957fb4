"""The heart's pages in `myocast explore`."""

from myocast import Component, hookimpl


@hookimpl
def myocast_views() -> list[Component]:
    return [
        Component("triseg-view", f"{__name__}.view:HeartView", "The beat, the years and the patient"),
        Component("patient-view", f"{__name__}.view:HeartView", "The same pages, for a twin's run"),
    ]
