"""Carry a WebSocket's messages both ways. Only its handshake has been inspected."""

import asyncio
from contextlib import suppress

import aiohttp
from yarl import URL

from bartizan.asgi import Receive, Scope, Send

_NORMAL = 1000
_NEVER_SENT = (None, 1005, 1006)  # codes that only say how a connection ended


def _close_code(code: int | None) -> int:
    return _NORMAL if code is None or code in _NEVER_SENT else code


async def _to_upstream(receive: Receive, upstream: aiohttp.ClientWebSocketResponse) -> None:
    with suppress(ConnectionError):
        while (message := await receive())["type"] == "websocket.receive":
            if message.get("text") is None:
                await upstream.send_bytes(message["bytes"])
            else:
                await upstream.send_str(message["text"])
        await upstream.close(code=_close_code(message.get("code")))


async def _to_client(upstream: aiohttp.ClientWebSocketResponse, send: Send) -> None:
    with suppress(OSError):
        async for message in upstream:
            if isinstance(message.data, str | bytes):
                kind = "text" if isinstance(message.data, str) else "bytes"
                await send({"type": "websocket.send", kind: message.data})
        await send({"type": "websocket.close", "code": _close_code(upstream.close_code)})


async def relay_websocket(
    client: aiohttp.ClientSession,
    url: URL,
    headers: list[tuple[str, str]],
    scope: Scope,
    receive: Receive,
    send: Send,
) -> None:
    await receive()
    headers = [header for header in headers if not header[0].startswith("sec-websocket-")]
    try:
        upstream = await client.ws_connect(
            url, headers=headers, protocols=scope["subprotocols"], max_msg_size=0
        )
    except (aiohttp.ClientError, OSError):
        return await send({"type": "websocket.close"})
    async with upstream:
        await send({"type": "websocket.accept", "subprotocol": upstream.protocol})
        inbound = asyncio.create_task(_to_upstream(receive, upstream))
        try:
            return await _to_client(upstream, send)
        finally:
            inbound.cancel()
