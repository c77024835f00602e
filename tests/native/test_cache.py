import os
import re
import shutil
import stat
import tempfile
from random import Random

import numpy as np
import pytest

from bartizan.native import cache, jit, loader
from bartizan.native.cache import kernel_folder, read_verified, write_with_checksum
from bartizan.native.records import Longs


def flip_bit(content, place):
    damaged = bytearray(content)
    damaged[place // 8] ^= 1 << place % 8
    return bytes(damaged)


MARK = 0x1122334455667788  # easy to find in machine code
DAMAGES = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "garbage": lambda content: Random(0).randbytes(len(content)),
    "a flipped bit in machine code": lambda content: flip_bit(
        content, 8 * content.index(MARK.to_bytes(8, "little"))
    ),
}


def marked(values: Longs) -> int:
    return values[0] + MARK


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


@pytest.fixture
def run_afresh(tmp_path, monkeypatch):
    """Call an entry point that has only the disk to go by. Return whether it had to compile."""
    monkeypatch.setattr(loader, "kernel_folder", lambda: tmp_path)

    def run():
        compiles = []
        monkeypatch.setattr(loader, "before_compiling", [lambda: compiles.append(True)])
        assert jit.entry_point(marked)(np.array([1, 1])) == MARK + 1
        return bool(compiles)

    return run


def test_a_kernel_is_compiled_once_for_each_processor(run_afresh, monkeypatch):
    assert [run_afresh(), run_afresh()] == [True, False]
    monkeypatch.setattr(loader, "processor", lambda: ("generic", ""))
    assert [run_afresh(), run_afresh()] == [True, False]


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_kernel_is_rebuilt(run_afresh, tmp_path, damage):
    run_afresh()
    (file,) = tmp_path.glob("*.o")
    file.write_bytes(DAMAGES[damage](file.read_bytes()))
    assert [run_afresh(), run_afresh()] == [True, False]


def test_a_kernel_that_cannot_be_kept_still_runs(run_afresh, tmp_path):
    run_afresh()
    (file,) = tmp_path.glob("*.o")
    file.unlink()
    file.mkdir()
    with pytest.warns(UserWarning, match="cannot keep a kernel"):
        assert run_afresh()
    assert list(tmp_path.glob("tests.*")) == [file]


def test_every_flipped_bit_and_another_kernels_file_are_noticed(tmp_path):
    file = tmp_path / "kernel"
    write_with_checksum(file, b"machine code")
    assert read_verified(file) == b"machine code"
    assert read_verified(shutil.copy(file, tmp_path / "other")) is None
    stored = file.read_bytes()
    for place in range(8 * len(stored)):
        file.write_bytes(flip_bit(stored, place))
        assert read_verified(file) is None


def test_warm_mends_a_damaged_cache(bartizan, tmp_path):
    copy = shutil.copytree(kernel_folder(), tmp_path / kernel_folder().name)
    for file in copy.glob("*._insert-*.o"):
        file.write_bytes(DAMAGES["truncated"](file.read_bytes()))
    environment = os.environ | {"BARTIZAN_CACHE": str(tmp_path)}
    mending, mended = (bartizan("warm", env=environment) for _ in range(2))
    assert (mending.returncode, "Compiling" in mending.stderr) == (0, True)
    assert (mended.returncode, mended.stderr) == (0, "")


MODULES = {
    "entry.py": "from bartizan.far.away import (\n    helper,\n)\n",
    "far/away/__init__.py": "",
    "far/away/helper.py": "from bartizan.limits import LIMIT\n",
    "limits.py": "LIMIT = 1\n",
    "unrelated.py": "",
}


@pytest.mark.parametrize("edited", MODULES)
def test_a_kernel_is_named_for_all_the_source_that_it_can_reach(edited, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    monkeypatch.setattr(cache, "_read_module", cache._read_module.__wrapped__)
    (tmp_path / "far/away").mkdir(parents=True)
    for name, text in MODULES.items():
        (tmp_path / name).write_text(text)
    before = cache.source_digest(tmp_path / "entry.py")
    (tmp_path / edited).write_text(MODULES[edited] + "LIMIT = 2\n")
    assert (cache.source_digest(tmp_path / "entry.py") == before) == (edited == "unrelated.py")


def test_the_package_imports_itself_only_in_the_form_that_the_digest_follows():
    other_forms = re.compile(r"^\s*(from \.|import bartizan)", re.MULTILINE)
    assert not [
        path for path in cache._PACKAGE.rglob("*.py") if other_forms.search(path.read_text())
    ]
