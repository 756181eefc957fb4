"""The explorer pack: `myocast explore`, a local page on which to play with a simulator."""

from myocast import Command, hookimpl


@hookimpl
def myocast_commands() -> list[Command]:
    summary = "Play with a simulator or a run, in a browser"
    return [Command("explore", f"{__name__}.server:explore", f"{__name__}.cli:explore", summary)]
