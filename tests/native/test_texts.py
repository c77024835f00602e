import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bartizan.native.jit import entry_point
from bartizan.native.records import Bytes
from bartizan.native.texts import Texts, byte_set, join
from bartizan.native.utf8 import MAX_GROWTH, character_at, copy_valid, is_alphanumeric, is_space

COLUMNS = st.lists(st.text("ab?é😀\0", max_size=3))
EDGES = b"a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xff"


@entry_point
def make_valid(data: Bytes, out: Bytes) -> int:
    return copy_valid(data, (0, len(data)), out, 0)


@given(st.lists(st.sampled_from(EDGES), max_size=12).map(bytes))
def test_invalid_bytes_are_replaced_as_python_does(data):
    out = np.empty(MAX_GROWTH * len(data), np.uint8)
    size = make_valid(np.frombuffer(data, np.uint8), out)
    assert out[:size].tobytes().decode() == data.decode("utf-8", "replace")


@given(COLUMNS)
def test_columns_do_what_lists_of_strings_do(texts):
    column = Texts.of(texts)
    assert column.map(str.upper).tolist() == [text.upper() for text in texts]
    assert join("<", column, column).tolist() == [f"<{text}{text}" for text in texts]
    assert column.otherwise(join(column, "-")).tolist() == [text or "-" for text in texts]
    heads = Texts(column.data, column.starts, column.find(byte_set(b"?")))
    assert heads.tolist() == [text.partition("?")[0] for text in texts]


def test_a_function_sees_few_repeats():
    seen = []
    Texts.of(f"10.0.0.{n % 50}" for n in range(5000)).map(lambda text: seen.append(text) or text)
    assert 50 <= len(seen) < 500


@entry_point
def describe_last(data: Bytes) -> int:
    code = character_at(data, len(data) - 1)
    return code << 2 | is_alphanumeric(code) << 1 | is_space(code)


@given(st.characters(codec="utf-8") | st.sampled_from("aП中\u2003\x85😀"))
def test_a_character_has_the_classes_that_python_gives_it(character):
    expected = ord(character) << 2 | character.isalnum() << 1 | character.isspace()
    assert describe_last(np.frombuffer(character.encode(), np.uint8)) == expected
