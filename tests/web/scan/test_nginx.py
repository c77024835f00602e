"""What real nginx writes is what `scan` reads."""

import json
import socket

import pytest

from testbed.servers import free_ports, nginx
from tests.programs import require_program

FIELDS = ("remote_addr", "time_iso8601", "request", "status", "http_user_agent")
AS_JSON = json.dumps({name: f"${name}" for name in FIELDS})
CUSTOM = (
    """log_format own '$time_iso8601|$remote_addr|$status ' '"$request" ua="$http_user_agent"';"""
)
FORMATS = {
    "combined": ("", []),
    "own": (CUSTOM, ["--format", CUSTOM]),
    "json": (f"log_format json escape=json '{AS_JSON}';", []),
    "loose": (f"log_format loose '{AS_JSON}';", []),
}
REQUESTS = [
    'GET /café?q=O\'Brien HTTP/1.0\r\nUser-Agent: a "quoted" \\ agent\r\n\r\n'.encode(),
    b'GET /?q="><svg/onload=alert(2)> HTTP/1.0\r\n\r\n',
    b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\r\n\r\n",
    b"GET /?file=..\\..\\..\\windows\\win.ini HTTP/1.0\r\n\r\n",
    b"GET / HTTP/1.0\r\nUser-Agent: x' union select 1,version()-- \r\n\r\n",
]


@pytest.mark.parametrize("name", FORMATS)
def test_scan_reads_what_nginx_logged(bartizan, tmp_path, name):
    require_program("nginx")
    (port,), (declaration, arguments) = free_ports(1), FORMATS[name]
    server = f"server {{ listen 127.0.0.1:{port}; access_log access.log {name}; return 200; }}"
    with nginx(tmp_path, declaration + server, port):
        for request in REQUESTS:
            with socket.create_connection(("127.0.0.1", port)) as connection:
                connection.sendall(request)
                connection.makefile("rb").read()

    done = bartizan("scan", "--json", tmp_path / "access.log", *arguments)
    alerts = [json.loads(line)["bartizan"] for line in done.stdout.splitlines()]
    assert [(alert["line"], alert["findings"][0]["evidence"]) for alert in alerts] == [
        (2, '"><svg/onload=alert(2)>'),
        (4, "..\\..\\..\\windows\\win.ini"),
        (5, "x' union select 1,version()--"),
    ]
    assert "not parsed" not in done.stderr
