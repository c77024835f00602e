import subprocess
import sys

import numpy as np
import pytest

from bartizan.native.jit import entry_point
from bartizan.native.records import Bytes, Long, Longs, allocate


class Total:
    value: Long


@entry_point
def add(total: Total, values: Longs, factor: float, negates: bool, text: Bytes) -> int:
    if factor < 0:
        raise ValueError
    total.value += int(values[-1] * factor) * (1 - 2 * negates) + text[0]
    return len(text)


@entry_point
def say(number: int) -> None:
    print(number)


TEXT = np.frombuffer(b"\1\2\3", np.uint8)


def test_every_kind_of_argument_arrives():
    total = allocate(Total)
    assert add(total, np.array([0, 10]), 1.5, True, TEXT) == 3
    assert add.bind(total, np.array([100]), 2.0, False)(b"\7") == 1
    assert total["value"].item() == -15 + 1 + 200 + 7


@pytest.mark.parametrize("values", [np.ones(4, np.int32), np.arange(4)[::2], np.ones((2, 2), int)])
def test_an_array_of_another_layout_is_refused(values):
    with pytest.raises(TypeError, match="expected contiguous int64"):
        add(allocate(Total), values, 1.0, False, TEXT)


def test_an_exception_in_a_kernel_is_no_result():
    given = allocate(Total), np.array([1]), -1.0, False
    with pytest.raises(RuntimeError, match="add raised"):
        add(*given, TEXT)
    with pytest.raises(RuntimeError, match="add raised"):
        add.bind(*given)(b"a")


def test_a_kernel_that_needs_numbas_runtime_is_refused():
    with pytest.raises(TypeError, match="cannot be cached"):
        say(1)


def test_a_guard_with_cached_kernels_imports_no_compiler():
    code = "import sys, bartizan.wsgi as w; w.Guard(None); print('numba' in sys.modules)"
    _, second = (subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2))
    assert second == "False\n"
