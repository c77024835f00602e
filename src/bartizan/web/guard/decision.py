"""What a guard does with a request, and how it words a refusal."""

from http import HTTPStatus
from typing import Literal, NamedTuple

import msgspec

from bartizan.web.guard.request import Request

_BLOCKED = "This site's firewall blocked the request."
_MESSAGES: dict[int, str] = {
    HTTPStatus.REQUEST_TIMEOUT: "The request took too long to arrive. Please try again.",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "The request is larger than this site accepts.",
    HTTPStatus.SERVICE_UNAVAILABLE: "This site is busy. Please try again shortly.",
}
_PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>Request refused</title>
<h1>Request refused</h1>
<p>{message}</p>
<p>If you think this is a mistake, give the site's owner this id: <code>{id}</code></p>
</html>
"""


class Decision(NamedTuple):
    """What a guard does with one request."""

    outcome: Literal["passed", "excluded", "monitored", "blocked"]
    attack: str = ""
    status: int = 200  # what a blocked request is answered with
    alert_id: str = ""
    seconds: float = 0  # that inspection took, if there was any

    def reply(self, request: Request) -> tuple[list[tuple[str, str]], bytes]:
        """The headers and body of a refusal. They give the alert's id, and nothing of its cause."""
        message, accepted = _MESSAGES.get(self.status, _BLOCKED), request.header(b"accept").lower()
        if b"json" in accepted.partition(b"text/html")[0]:
            kind = "application/json"
            body = msgspec.json.encode({"error": message, "id": self.alert_id})
        else:
            kind = "text/html; charset=utf-8"
            body = _PAGE.format(message=message, id=self.alert_id).encode()
        headers = {
            "content-type": kind,
            "content-length": str(len(body)),
            "cache-control": "no-store",
            "x-bartizan-alert": self.alert_id,
        }
        if self.status == HTTPStatus.REQUEST_TIMEOUT:
            headers["connection"] = "close"
        if self.status == HTTPStatus.SERVICE_UNAVAILABLE:
            headers["retry-after"] = "5"
        return list(headers.items()), body


EXCLUDED = Decision("excluded")
