"""Texts as the kernel takes them: one buffer, and a table of spans."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np

from bartizan.errors import InputError
from bartizan.native.records import Array, Bool, Bytes, Float, Int, Long, layout
from bartizan.web.payload.fields import Kind

Form: TypeAlias = Literal["value", "url", "request"]
Text: TypeAlias = str | bytes


class _Kinds(dict[str, int]):
    def __missing__(self, form: str) -> int:
        raise InputError(f"form must be value, url or request, not {form!r}")


KINDS = _Kinds(value=Kind.VALUE.value, url=Kind.URL.value, request=Kind.REQUEST.value)


class Root(IntEnum):
    """What the names of an input's findings start with."""

    NO_FINDINGS = 0  # the input is only scored
    UNNAMED = 1
    VALUE = 2
    BODY = 3
    REFERER = 4
    AGENT = 5
    COOKIE = 6
    USER = 7
    EXTRA = 8
    LINE = 9


_HEADERS = {Root.REFERER: "header.Referer", Root.AGENT: "header.User-Agent"}
ROOT_NAMES = [_HEADERS.get(root, root.name.lower()) * (root > Root.UNNAMED) for root in Root]


class Input:
    """A span of a buffer to inspect, and then the result."""

    start: Long
    end: Long
    context: Long  # of a field that is inspected again on its own
    kind: Int
    escapes: Int
    owner: Int  # for the caller: which of its records this came from
    role: Int  # for the caller: which part of that record
    root: Int
    is_secret: Bool  # its findings quote nothing of it
    repeats: Bool
    complete: Bool
    attack: Int
    logit: Float


Inputs: TypeAlias = Annotated[Array, layout(Input)]


def to_bytes(text: Text) -> bytes:
    if isinstance(text, str):
        return text.encode("utf-8", "surrogatepass")
    if isinstance(text, bytes | bytearray | memoryview):
        return bytes(text)
    raise TypeError(f"expected str or bytes, not {type(text).__name__}")


def pack(texts: Sequence[Text | None], kind: int) -> tuple[Bytes, Array]:
    """Return a buffer and its `Input` records. A missing text is an empty one."""
    try:
        encoded = list(map(str.encode, texts))  # type: ignore[arg-type]
    except (TypeError, UnicodeEncodeError):  # the usual case above is three times as fast
        encoded = [b"" if text is None else to_bytes(text) for text in texts]
    inputs = np.zeros(len(encoded), layout(Input))
    inputs["end"] = np.fromiter(map(len, encoded), np.int64, len(encoded)).cumsum()
    inputs["start"][1:] = inputs["end"][:-1]
    inputs["kind"] = kind
    return np.frombuffer(b"".join(encoded), np.uint8), inputs


class FieldText(NamedTuple):
    """A decoded field, taken out of its input. The last two are as `Field` has them."""

    text: bytes
    context: int = 0
    is_plain: bool = False


def pack_fields(fields: Sequence[FieldText]) -> tuple[Bytes, Array]:
    """Like `pack`, for fields that are to be scored as they were in their inputs."""
    data, inputs = pack([field.text for field in fields], Kind.TEXT.value)
    inputs["context"] = [field.context for field in fields]
    return data, inputs
