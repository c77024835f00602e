"""Answer a proxy that asks whether to let a request through: 200 for yes, and 403 for no.

The kind of proxy is fixed in advance. Clients can send these headers too, so only the pair that
this kind overwrites is believed.
"""

import re
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Literal, TypeAlias

from bartizan.asgi import ClientLeftError, Receive, Scope, Send, decide, respond
from bartizan.guard.gate import Decision, Gate
from bartizan.guard.request import Body, Request, UnreadableError

Proxy: TypeAlias = Literal["nginx", "caddy", "traefik"]

_ORIGINAL = {
    "nginx": (b"x-original-uri", b"x-original-method"),
    "caddy": (b"x-forwarded-uri", b"x-forwarded-method"),
    "traefik": (b"x-forwarded-uri", b"x-forwarded-method"),
}
# The configurations in examples/ set this header: to `sent`, or to the original request's framing.
FRAMING = b"x-original-body"
_SENT, _STATED = b"sent", re.compile(rb"length=(0?) encoding= protocol=(HTTP/1|)\S*")
_BODY_METHODS = ("POST", "PUT", "PATCH")
_YES = [("content-length", "0")]


class ForwardAuth:
    def __init__(self, gate: Gate, proxy: Proxy, on_decision: Callable[[Decision], None]) -> None:
        self._gate, self._proxy, self._on_decision = gate, proxy, on_decision

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = self._original(scope)
        with closing(Body(request, self._gate.policy)) as body, suppress(ClientLeftError):
            sends_bodies = self._proxy == "traefik" and _has_framing(scope)
            decision, _ = await decide(self._gate, request, body, receive, sends_bodies)
            self._on_decision(decision)
            if decision.outcome == "blocked":
                await respond(send, 403, *decision.reply())
            else:
                await respond(send, 200, _YES, b"")

    def _original(self, scope: Scope) -> Request:
        uri_name, method_name = own = _ORIGINAL[self._proxy]
        stated = {name: value for name, value in scope["headers"] if name in (*own, FRAMING)}
        headers = [(name, value) for name, value in scope["headers"] if name not in stated]
        method, peer = stated.get(method_name, b"").decode("latin-1"), scope["client"][0]
        request = Request(method, stated.get(uri_name, b""), headers, peer)
        if not request.target or len(headers) + len(stated) < len(scope["headers"]):
            cause = f"{self._proxy} must send {uri_name.decode()}, once: see its configuration"
            request.target, request.fault = b"", UnreadableError(403, cause)
        elif self._withholds_body(request, stated.get(FRAMING), scope):
            request.fault = UnreadableError(403, f"{self._proxy} did not send the request's body")
        return request

    def _withholds_body(self, request: Request, framing: bytes | None, scope: Scope) -> bool:
        if self._gate.policy.accept_uninspected_bodies:
            return False
        has_type = bool(request.header(b"content-type"))
        if self._proxy == "traefik":
            return (
                framing != _SENT
                and has_type
                and request.method != "GET"
                and not _has_framing(scope)
            )
        if framing is None:
            return request.method in _BODY_METHODS or has_type
        if not (stated := _STATED.fullmatch(framing)):
            return True
        # HTTP/2 may send a body with no header to say so.
        may_have_one = request.method in _BODY_METHODS or (has_type and request.method != "GET")
        return may_have_one and not any(stated.groups())


def _has_framing(scope: Scope) -> bool:
    framing = (b"content-length", b"transfer-encoding")
    return any(name in framing and value != b"0" for name, value in scope["headers"])
