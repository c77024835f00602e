"""What real nginx writes is what `scan` reads."""

import json
import os
import shutil
import socket
import subprocess
import time

import pytest

NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    access_log access.log combined;
    server {{ listen 127.0.0.1:{port}; return 200; }}
}}
"""
REQUESTS = [
    'GET /café?q=O\'Brien HTTP/1.0\r\nUser-Agent: a "quoted" \\ agent\r\n\r\n'.encode(),
    b'GET /?q="><svg/onload=alert(2)> HTTP/1.0\r\n\r\n',
    b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03\r\n\r\n",
    b"GET /?file=..\\..\\..\\windows\\win.ini HTTP/1.0\r\n\r\n",
    b"GET / HTTP/1.0\r\nUser-Agent: x' union select 1,version()-- \r\n\r\n",
]


def send(port, request):
    deadline = time.monotonic() + 10
    while True:
        try:
            with socket.create_connection(("127.0.0.1", port)) as connection:
                connection.sendall(request)
                return connection.makefile("rb").read()
        except ConnectionRefusedError:
            assert time.monotonic() < deadline, "nginx did not start"
            time.sleep(0.05)


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_scan_reads_what_nginx_logged(bartizan, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    (tmp_path / "nginx.conf").write_text(CONFIGURATION.format(port=port))
    with subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            for request in REQUESTS:
                send(port, request)
        finally:
            nginx.terminate()

    done = bartizan("scan", "--json", tmp_path / "access.log")
    alerts = [json.loads(line)["bartizan"] for line in done.stdout.splitlines()]
    assert [(alert["line"], alert["findings"][0]["evidence"]) for alert in alerts] == [
        (2, '"><svg/onload=alert(2)>'),
        (4, "..\\..\\..\\windows\\win.ini"),
        (5, "x' union select 1,version()--"),
    ]
    assert "not parsed" not in done.stderr
