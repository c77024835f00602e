"""Answer a proxy that asks whether to let a request through: 200 for yes, and 403 for no.

The proxy sends the original URI and method in headers. Clients can send such headers too, so the
kind of proxy is configured, and only the pair that it overwrites is believed.
"""

import re
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Literal, TypeAlias

from bartizan.web.guard.asgi import EMPTY, Scope, Send, decide, respond
from bartizan.web.guard.asgi_body import Receive
from bartizan.web.guard.body import Body, ClientLeftError
from bartizan.web.guard.decision import Decision
from bartizan.web.guard.firewall import Firewall
from bartizan.web.guard.request import Request, UninspectableError
from bartizan.web.serve.headers import Headers

Proxy: TypeAlias = Literal["nginx", "caddy", "traefik"]

_ORIGINAL_HEADERS = {
    "nginx": (b"x-original-uri", b"x-original-method"),
    **dict.fromkeys(("caddy", "traefik"), (b"x-forwarded-uri", b"x-forwarded-method")),
}
# The configurations in examples/ set this header: to `sent`, or to the original request's framing.
FRAMING = b"x-original-body"
_SENT, _STATED = b"sent", re.compile(rb"length=(0?) encoding= protocol=(HTTP/1|)\S*")
_BODY_METHODS = ("POST", "PUT", "PATCH")


class ForwardAuth:
    """The ASGI application behind nginx's auth_request, and Caddy's or Traefik's forward auth."""

    def __init__(
        self, firewall: Firewall, proxy: Proxy, on_decision: Callable[[Decision], None]
    ) -> None:
        self.firewall, self._proxy, self._on_decision = firewall, proxy, on_decision

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, firewall = self._original(scope), self.firewall
        with (
            closing(Body(request, firewall.policy_for(request))) as body,
            suppress(ClientLeftError),
        ):
            sends_body = self._proxy == "traefik" and request.announces_body
            decision, _ = await decide(firewall, request, body, scope, receive, sends_body)
            self._on_decision(decision)
            if decision.outcome == "blocked":
                await respond(send, 403, *decision.reply(request))
            else:
                await respond(send, 200, EMPTY, b"")

    def _original(self, scope: Scope) -> Request:
        """Rebuild the client's request from the proxy's headers."""
        uri_name, method_name = own = _ORIGINAL_HEADERS[self._proxy]
        stated = {name: value for name, value in scope["headers"] if name in (*own, FRAMING)}
        headers = [(name, value) for name, value in scope["headers"] if name not in stated]
        method, peer = stated.get(method_name, b"").decode("latin-1"), scope["client"][0]
        request = Request(method, stated.get(uri_name, b""), self._with_host(headers), peer)
        if not request.target or len(headers) + len(stated) < len(scope["headers"]):
            cause = f"{self._proxy} must send {uri_name.decode()}, once: see its configuration"
            request.target, request.fault = b"", UninspectableError(403, cause)
        elif self._withholds_body(request, stated.get(FRAMING)):
            request.fault = UninspectableError(403, f"{self._proxy} did not send the request body")
        return request

    def _with_host(self, headers: Headers) -> Headers:
        """Traefik asks under the guard's own name. It and Caddy state the client's in a header."""
        hosts = [(b"host", value) for name, value in headers if name == b"x-forwarded-host"]
        if self._proxy == "nginx" or not hosts:
            return headers
        return [*hosts, *(header for header in headers if header[0] != b"host")]

    def _withholds_body(self, request: Request, framing: bytes | None) -> bool:
        """Whether the client may have sent a body that the proxy did not pass on."""
        if self.firewall.policy.accept_uninspected_bodies:
            return False
        usually_has_body = request.method in _BODY_METHODS
        has_type = bool(request.header(b"content-type"))
        if self._proxy == "traefik":
            is_expected = has_type and request.method != "GET"
            return framing != _SENT and is_expected and not request.announces_body
        if framing is None:
            return usually_has_body or has_type
        if not (stated := _STATED.fullmatch(framing)):
            return True
        if any(stated.groups()):  # its length is 0, or HTTP/1 would have announced it
            return False
        if self._proxy == "caddy":  # its example configuration refuses a body with no length
            return usually_has_body and has_type
        return usually_has_body or (has_type and request.method != "GET")
