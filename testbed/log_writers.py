"""Requests, written as each server would log them."""

import csv
import io
import json
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import quote


class Visit(NamedTuple):
    """One request, with the details that an access log records."""

    client: str
    time: datetime  # in UTC
    target: str
    status: int
    referer: str
    agent: str
    size: int = 512  # of the response

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return self.target.partition("?")[2] or "-"


TIME, XSS = datetime(2025, 3, 2, 10, 0, 7, tzinfo=UTC), "%3Csvg+onload=alert(2)%3E"
USUAL = Visit(
    "192.0.2.1", TIME, "/a?q=red%20shoes", 200, "https://shop.example/", "Mozilla/5.0 (X11; Linux)"
)
# Two ordinary requests and four attacks.
VISITS = [
    USUAL,
    USUAL._replace(target=f"/b?x=1&q={XSS}&token=Hunter9", client="2001:db8::7"),
    USUAL._replace(target='/c?q="><svg/onload=alert(2)>', status=404),
    USUAL._replace(target="/"),
    USUAL._replace(target="/d?file=..\\..\\..\\windows\\win.ini", status=500),
    USUAL._replace(agent="x' union select 1,version()-- a"),
]


def _escaped(text):
    return text.replace("\\", r"\x5C").replace('"', r"\x22")


def _json(**members):
    return json.dumps(members, separators=(",", ":"))


def _go_json(**members):
    return _json(**members).replace("&", r"\u0026").replace("<", r"\u003c")


def _cloudfront(text):
    return quote(text, safe="!$&()*+,/:;=?@")


def combined(v):
    return (
        f'{v.client} - - [{v.time:%d/%b/%Y:%H:%M:%S %z}] "GET {_escaped(v.target)} HTTP/1.1" '
        f'{v.status} {v.size} "{_escaped(v.referer)}" "{_escaped(v.agent)}"'
    )


def nginx_json(v):
    return _json(
        time_iso8601=v.time.isoformat(), remote_addr=v.client, method="GET", path=v.path,
        request_query=v.query, status=str(v.status), body_bytes_sent=str(v.size),
        request_time="0.002", http_referer=v.referer, http_user_agent=v.agent,
    )  # fmt: skip


def caddy(v):
    headers = {"Accept": ["*/*"], "Referer": [v.referer], "User-Agent": [v.agent]}
    request = {"remote_ip": v.client, "remote_port": "40112", "proto": "HTTP/1.1", "method": "GET"}
    return _json(
        level="info", ts=v.time.timestamp(), logger="http.log.access", msg="handled request",
        request=request | {"host": "shop.example", "uri": v.target, "headers": headers}, user_id="",
        duration=0.0021, size=v.size, status=v.status, resp_headers={"Server": ["Caddy"]},
    )  # fmt: skip


def traefik(v):
    return _go_json(
        ClientAddr=f"{v.client}:40112", ClientHost=v.client, ClientUsername="-",
        DownstreamContentSize=v.size, DownstreamStatus=v.status, Duration=2100000,
        RequestHost="shop.example", RequestMethod="GET", RequestPath=v.target,
        RequestProtocol="HTTP/1.1", RouterName="shop@file", StartUTC=f"{v.time:%FT%T}.000000000Z",
        level="info", msg="", request_Referer=v.referer, **{"request_User-Agent": v.agent},
    )  # fmt: skip


def suricata(v):
    http = {
        "hostname": "shop.example",
        "url": v.target,
        "http_user_agent": v.agent,
        "length": v.size,
    }
    return _json(
        timestamp=f"{v.time:%FT%T.%f%z}", flow_id=1234567, event_type="http", src_ip=v.client,
        src_port=40112, dest_ip="192.0.2.80", dest_port=80, proto="TCP",
        http=http | {"http_refer": v.referer, "http_method": "GET", "status": v.status},
    )  # fmt: skip


def alb(v):
    return (
        f"https {v.time:%FT%T.%f}Z app/shop/1a2b {v.client}:40112 10.0.0.1:80 0.000 0.002 0.000 "
        f"{v.status} {v.status} 90 {v.size} "
        f'"GET https://shop.example:443{_escaped(v.target)} HTTP/1.1" '
        f'"{_escaped(v.agent)}" TLS_AES_128_GCM_SHA256 TLSv1.3 arn:x "Root=1-2-3" "shop.example"'
    )


def iis(v):
    parts = (f"{v.time:%F %T}", "GET", v.path, v.query, v.client, v.agent.replace(" ", "+"))
    return " ".join([*parts, v.referer, str(v.status), str(v.size), "12"])


def cloudfront(v):
    parts = ("FRA2", v.client, "GET", v.path, str(v.status), v.referer, v.agent, v.query, "-")
    return "\t".join([f"{v.time:%F\t%T}", *map(_cloudfront, parts), str(v.size)])


def zeek(v):
    texts = (text.replace("\\", r"\x5c") for text in (v.target, v.referer, v.agent))
    parts = (f"{v.time.timestamp():.6f}", "Cab1", v.client, "GET", *texts, v.size, v.status)
    return "\t".join(map(str, parts))


HEADERS = {
    "IIS": "#Software: Microsoft Internet Information Services 10.0\n#Fields: date time cs-method "
    "cs-uri-stem cs-uri-query c-ip cs(User-Agent) cs(Referer) sc-status sc-bytes time-taken\n",
    "CloudFront": "#Version: 1.0\n#Fields: date time x-edge-location c-ip cs-method cs-uri-stem "
    "sc-status cs(Referer) cs(User-Agent) cs-uri-query cs(Cookie) sc-bytes\n",
    "Zeek": "#separator \\x09\n#fields\tts\tuid\tid.orig_h\tmethod"
    "\turi\treferrer\tuser_agent\tresponse_body_len\tstatus_code\n",
}
LINES = {
    "combined": combined,
    "virtual host and extras": lambda v: f'shop.example:443 {combined(v)} "-" rt=0.002',
    "ingress-nginx": lambda v: (
        f"{combined(v)} 90 0.002 [shop-web-80] [] 10.0.0.1:80 512 0.002 200 9f3c"
    ),
    "nginx JSON": nginx_json,
    "Caddy": caddy,
    "Traefik": traefik,
    "Suricata": suricata,
    "ALB": alb,
    "IIS": iis,
    "CloudFront": cloudfront,
    "Zeek": zeek,
    "Docker's file": lambda v: _go_json(
        log=combined(v) + "\n", stream="stdout", time=f"{v.time:%FT%T}Z"
    ),
    "Kubernetes' file": lambda v: f"{v.time:%FT%T}.1Z stdout F {nginx_json(v)}",
    "docker compose": lambda v: f"web-1  | {combined(v)}",
}


def write_lines(name, visits):
    return HEADERS.get(name, "") + "".join(LINES[name](visit) + "\n" for visit in visits)


def write_csv(visits):
    rows = (
        (v.time.isoformat(), v.client, "GET", v.target, v.status, v.referer, v.agent, v.size)
        for v in visits
    )
    header = ("Timestamp", "Client IP", "Method", "URL", "Status", "Referer", "User Agent", "Bytes")
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def write_http(visits):
    return "".join(
        f"GET {v.target} HTTP/1.1\nHost: a\nReferer: {v.referer}\nUser-Agent: {v.agent}\n\n"
        for v in visits
    )


def write_har(visits):
    def entry(v):
        headers = [
            {"name": "Referer", "value": v.referer},
            {"name": "User-Agent", "value": v.agent},
        ]
        request = {"method": "GET", "url": f"https://shop.example{v.target}", "headers": headers}
        return {
            "startedDateTime": v.time.isoformat(),
            "request": request,
            "response": {"status": v.status, "content": {"size": v.size}},
        }

    return json.dumps({"log": {"version": "1.2", "entries": list(map(entry, visits))}}, indent=1)
