import stat
import tempfile

import pytest

from bartizan.native.cache import kernel_folder


@pytest.fixture
def find_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BARTIZAN_CACHE", str(tmp_path / "chosen"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return kernel_folder.__wrapped__


def test_only_its_user_can_write_the_cache(find_folder, tmp_path):
    folder = find_folder()
    assert folder.parent == tmp_path / "chosen"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, folder.parent)] == [0o700, 0o700]


def test_a_folder_that_others_can_write_is_passed_over(find_folder, tmp_path):
    (tmp_path / "chosen").mkdir()
    (tmp_path / "chosen").chmod(0o777)
    fallback = find_folder()
    assert fallback.is_relative_to(tmp_path / "temporary")
    fallback.parent.chmod(0o777)
    assert find_folder() is None
