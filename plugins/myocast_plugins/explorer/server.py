"""`explore`: serve the page on this machine, until it is interrupted."""

import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

from myocast.errors import InputError
from myocast.files import PathLike
from myocast.runs import Run
from myocast_plugins.explorer.models import Start, read_start

ICON = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><circle cx="8" cy="8" r="7" fill="#b2182b"/></svg>'


def explore(
    run: PathLike | Run | None = None,
    *,
    group: str | None = None,
    port: int = 0,
    browser: bool = True,
    trust: bool = False,
    **simulator: Any,
) -> None:
    """Serve a page on which to play with a simulator or a run. It prints the address, and returns on Ctrl-C.

    Call it once, from a script. A notebook has its own event loop, so start `myocast explore` in a terminal there.

    Parameters
    ----------
    run : a finished calibration, or its folder. Its draws are followed over time.
    group : the run's group, if it has several.
    port : on the loopback address; by default a free one.
    browser : whether to open the page.
    trust : whether to run code that the run folder holds or names.
    **simulator : without a run, the keys of a study's [simulator] table, as for `simulate`.
    """
    start = read_start(run, group, trust, simulator)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(f"the port {port} cannot be used: {error}. Choose another with --port") from error
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the temporary folder is removed then too
    with listener, tempfile.TemporaryDirectory(prefix="myocast-") as private, suppress(KeyboardInterrupt):
        _serve(start, listener, Path(private), browser)


def _serve(start: Start, listener: socket.socket, private: Path, browser: bool) -> None:
    # NiceGUI reads these when it is imported. A tab's state must stay in this process.
    os.environ.pop("NICEGUI_REDIS_URL", None)
    os.environ["NICEGUI_STORAGE_PATH"] = str(private / "storage")
    import uvicorn
    from fastapi import FastAPI
    from nicegui import app, ui

    from myocast_plugins.explorer.guard import Guard
    from myocast_plugins.explorer.page import build_page

    token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
    address = f"http://127.0.0.1:{port}/{token}/"

    @ui.page("/")
    async def page() -> None:
        await build_page(start, private)

    def announce() -> None:
        print(f"myocast is at {address}\nFor research use only. Ctrl-C stops it.", flush=True)
        if browser:
            # Other users can read a program's arguments, so the browser is given a private file and not the token.
            opener = private / "open.html"
            opener.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
            threading.Thread(target=webbrowser.open, args=[opener.as_uri()], daemon=True).start()

    app.on_startup(announce)
    site = FastAPI(openapi_url=None)
    ui.run_with(
        site,
        mount_path=f"/{token}",
        title="myocast",
        favicon=ICON,
        language="en-US",
        tailwind=False,
        binding_refresh_interval=None,
        reconnect_timeout=30,
        message_history_length=0,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    quiet: dict[str, Any] = {"log_level": "error", "access_log": False, "proxy_headers": False}
    config = uvicorn.Config(
        Guard(site, token, port), ws_per_message_deflate=False, timeout_graceful_shutdown=2, **quiet
    )
    uvicorn.Server(config).run([listener])
