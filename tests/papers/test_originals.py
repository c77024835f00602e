import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bartizan import InputError
from bartizan.papers.originals import DataFolder, OriginalFile

CONTENT = b"/a\n/b\n"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def served(tmp_path):
    (served := tmp_path / "served").mkdir()
    (served / "urls.txt").write_bytes(CONTENT)
    return served


@pytest.fixture
def data_folder(served, tmp_path, monkeypatch):
    monkeypatch.setattr("bartizan.papers.originals.user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        originals = {
            "urls.txt": OriginalFile(CHECKSUM, f"http://127.0.0.1:{server.server_port}/urls.txt")
        }
        yield lambda folder=None: DataFolder(folder, lambda *_: None, originals)
        server.shutdown()


def test_a_file_is_downloaded_once(data_folder, served):
    assert data_folder().path("urls.txt").read_bytes() == CONTENT
    (served / "urls.txt").unlink()
    again = data_folder()
    assert again.path("urls.txt").read_bytes() == CONTENT
    assert again.used["urls.txt"].is_original


def test_a_damaged_copy_is_downloaded_again(data_folder):
    data_folder().path("urls.txt").write_bytes(b"/a")
    assert data_folder().path("urls.txt").read_bytes() == CONTENT


@pytest.mark.parametrize(("content", "cause"), [(None, "404"), (b"other", "checksum is wrong")])
def test_a_failed_download_says_which_file_to_put_where(
    data_folder, served, tmp_path, content, cause
):
    (served / "urls.txt").write_bytes(content) if content else (served / "urls.txt").unlink()
    place = tmp_path / "bartizan/data/urls.txt"
    with pytest.raises(
        InputError, match=f"{cause}.*Save http://.*/urls.txt.*{CHECKSUM}, as {place}"
    ):
        data_folder().path("urls.txt")
    assert list(place.parent.iterdir()) == []


def test_a_given_folder_is_never_filled_from_the_network(data_folder, tmp_path):
    with pytest.raises(InputError, match=f"save http://.* as {tmp_path / 'urls.txt'}"):
        data_folder(tmp_path).path("urls.txt")
