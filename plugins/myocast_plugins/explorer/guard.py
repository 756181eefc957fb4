"""Lets through only requests that come with the token, from the page's own address."""

import secrets

from fastapi import Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

#: The browser itself then refuses any request to another address. Vue compiles its templates, so it needs `eval`.
POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval'; style-src 'self' 'unsafe-inline';"
    " frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
)


class Guard:
    """The token is the first part of every path. A cookie would also be sent to the machine's other ports."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self.app, self.token = app, token
        self.hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}

    def allows(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host = headers.get("host")
        given = scope["path"].removeprefix("/").partition("/")[0]
        return (
            secrets.compare_digest(given.encode(), self.token.encode())
            and host in self.hosts
            and headers.get("origin") in (None, f"http://{host}")
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = POLICY
                headers["Referrer-Policy"] = "same-origin"
                headers["Cache-Control"] = "no-store"
            await send(message)

        if scope["type"] == "lifespan" or self.allows(scope):
            await self.app(scope, receive, with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            refusal = Response("Open the whole address that `myocast explore` printed.", 403, media_type="text/plain")
            await refusal(scope, receive, send)
