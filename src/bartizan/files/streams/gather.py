"""Join small pieces into large ones, without losing those that came before a fault."""

from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from bartizan.errors import InputError

_Piece = TypeVar("_Piece", bound=Sized)


def gather(pieces: Iterable[_Piece], least: int) -> Iterator[list[_Piece]]:
    """Group pieces so that each group but the last has a total length of `least` or more.

    There is always at least one group.
    """
    group: list[_Piece] = []
    size = 0
    try:
        for piece in pieces:
            group.append(piece)
            size += len(piece)
            if size >= least:
                yield group
                group, size = [], 0
    except InputError:
        yield group
        raise
    yield group
