"""Who the server answers, what it refuses to start with, and what it leaves behind."""

import http.client
import os
import signal
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

import myocast
from browsing import served
from helpers import cli, observed, study_of
from timing import heed_ctrl_c

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}
SOCKET = "_nicegui_ws/socket.io/?EIO=4&transport=websocket"


def test_it_answers_on_loopback_with_its_token_alone_and_leaves_nothing_behind(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    options = {"env": os.environ | {"TMPDIR": str(temporary)}, "stderr": subprocess.PIPE, "preexec_fn": heed_ctrl_c}
    with served(**options) as (address, server):
        url = urlsplit(address)

        def get(path, **headers):
            connection = http.client.HTTPConnection(url.hostname, url.port)
            connection.request("GET", path, headers=headers)
            with connection.getresponse() as response:
                connection.close()
                return response

        listening = [each.laddr for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"]
        assert listening == [("127.0.0.1", url.port)]
        page = get(url.path)
        assert page.status == 200
        assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")
        assert page.headers["Set-Cookie"] is None
        for path in "/", url.path[:-2] + "/", "/%C3%A9/", "/favicon.ico", "/docs", f"/{SOCKET}":
            assert get(path).status == 403, path
        assert get(url.path, Host=f"example.invalid:{url.port}").status == 403
        assert get(url.path + SOCKET, **UPGRADE, Origin=f"http://{url.netloc}").status == 101
        assert get(url.path + SOCKET, **UPGRADE, Origin="http://example.invalid").status == 403
        assert get(f"/{SOCKET}", **UPGRADE).status == 403
        assert [folder.stat().st_mode & 0o777 for folder in temporary.iterdir()] == [0o700]

        server.send_signal(signal.SIGINT)
        assert server.wait() == 0
        assert server.stderr.read() == ""
    assert list(tmp_path.rglob("*")) == [temporary]


def test_a_port_in_use_is_told():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(myocast.InputError, match="--port"):
        myocast.explore(port=taken.getsockname()[1], browser=False)


def test_a_runs_own_code_needs_trust():
    Path("model.py").write_text("def double(table):\n    return {'y': 2 * table.a}\n")
    myocast.calibrate(
        study_of("model.py:double", {"a": [0, 1]}, observed(y=(1, 0.1)), {"use": "smc"}), "run", report=False
    )
    assert "pass --trust" in cli("explore", "run", "--no-browser", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"run": "nowhere"}, "nowhere"),
        ({"run": "nowhere", "preset": "human"}, "leave out preset"),
        ({"group": "a"}, "Give the run too"),
        ({"use": "trisge"}, "triseg"),
        ({"set": {"hr": -1}}, "hr is -1"),
    ],
)
def test_bad_arguments_are_told_before_it_starts(arguments, words):
    with pytest.raises(myocast.InputError, match=words):
        myocast.explore(browser=False, **arguments)
