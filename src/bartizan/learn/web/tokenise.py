"""Split texts into fields and words for training, with the kernels that `Detector` runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from bartizan.native.jit import entry_point
from bartizan.native.records import Array, Bytes, Longs, allocate, layout
from bartizan.web.payload.fields import Kind, Tree
from bartizan.web.payload.inputs import KINDS, FieldText, Form, Input, Inputs, pack
from bartizan.web.payload.inspect import read_field_words, read_fields
from bartizan.web.payload.words import Word, Words


@entry_point
def _split(tree: Tree, data: Bytes, item: Input, as_paper: bool, found: Longs) -> int:
    """Write each scored field's span, context and plainness, and return how many there are."""
    count = 0
    read_fields(tree, data, item, as_paper)
    for index in range(tree.size):
        field = tree.fields[index]
        if field.scored:
            found[4 * count], found[4 * count + 1] = field.start, field.end
            found[4 * count + 2], found[4 * count + 3] = field.context, field.is_plain
            count += 1
    return count


@entry_point
def _tokenise(
    found: Words, data: Bytes, inputs: Inputs, as_paper: bool, out: Annotated[Array, layout(Word)]
) -> None:
    """Write every input's words to `out`, and turn its span of bytes into its span of words."""
    size = 0
    for row in range(len(inputs)):
        item = inputs[row]
        field, at, item.start = (item.start, item.end), item.start, size
        while at < field[1]:
            at = read_field_words(data, at, field, found, as_paper)
            for word in range(found.size):
                out[size + word] = found.words[word]
            size += found.size
        item.end = size


def split_texts(
    texts: Sequence[str | bytes], form: Form, as_paper: bool
) -> Iterator[list[FieldText]]:
    """Yield, for each text, the decoded fields that the network would be asked about."""
    trees = allocate(Tree)
    decoded, found = trees["text"][0].data, np.zeros((trees["fields"].size, 4), np.int64)
    data, inputs = pack(texts, KINDS[form])
    for row in range(len(inputs)):
        count = _split(trees, data, inputs[row : row + 1], as_paper, found.ravel())
        yield [
            FieldText(decoded[start:end].tobytes(), context, bool(is_plain))
            for start, end, context, is_plain in found[:count].tolist()
        ]


@dataclass(frozen=True)
class Tokens:
    """The words of many fields, end to end."""

    words: Array  # `Word` records
    starts: Array  # (fields,)
    lengths: Array  # (fields,)


def tokenise(fields: Sequence[bytes], as_paper: bool) -> Tokens:
    data, inputs = pack(fields, Kind.TEXT.value)
    words = np.zeros(len(data), layout(Word))
    _tokenise(allocate(Words), data, inputs, as_paper, words)
    lengths = inputs["end"] - inputs["start"]
    return Tokens(words[: lengths.sum()], inputs["start"].copy(), lengths)
