import gzip
import zipfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from bartizan import InputError
from bartizan.web.logs.sources import find_logs

LOG = b"".join(b"/item?id=%d\n" % number for number in range(600_000))  # over fsspec's block


class WithoutRanges(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.body = gzip.compress(LOG, 1) if self.path == "/packed" else LOG
        self.send_response({"/missing": 404, "/private": 403}.get(self.path, 200))
        if self.path != "/unsized":
            self.send_header("Content-Length", len(self.body) + (self.path == "/cut"))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with suppress(ConnectionError):  # a client that wants only the size hangs up
            self.wfile.write(self.body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), WithoutRanges) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "logs.zip", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("web/a.log", b"/new\n")
        file.writestr("web/a.log.1.gz", gzip.compress(b"/old\n"))
    return tmp_path / "logs.zip"


def read(name):
    return b"".join(block for log in find_logs([name]) for block in log.blocks())


@pytest.mark.parametrize("path", ["/plain?signed=1", "/packed", "/unsized"])
def test_a_server_without_range_requests(site, path):
    assert read(site + path) == LOG


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("{}/missing", "404"),
        ("{}/private", "403"),
        ("{}/cut", "not completed|Not enough data"),
        ("zip://a.log::{}/plain", "range|zip"),
    ],
)
def test_a_servers_faults_are_named(site, url, cause):
    with pytest.raises(InputError, match=f"^cannot read {url.format(site)}: .*({cause})"):
        read(url.format(site))


@pytest.mark.parametrize(
    ("inside", "content"),
    [("web/a.log", b"/new\n"), *((name, b"/old\n/new\n") for name in ("web/a.log*", "web", ""))],
)
def test_logs_in_a_zip_archive(archive, inside, content):
    assert read(f"zip://{inside}::{archive}") == content


def test_an_archives_faults_are_named(archive):
    with pytest.raises(InputError, match="FileNotFoundError"):
        read(f"zip://none.log::{archive}")
    archive.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(InputError, match="not a zip file"):
        read(f"zip://web/a.log::{archive}")
