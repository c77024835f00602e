"""Recognise the addresses that proxies forward, by their shape. `TrustedProxies` reads them."""

import string

import numpy as np

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes, Span
from bartizan.native.texts import byte_set
from bartizan.web.payload import chars

_IN_ADDRESS = byte_set(string.hexdigits.encode() + b".:[]")
_IN_LIST = _IN_ADDRESS | byte_set(b", ")
_SOCKET = chars.literal(b"unix:")


@kernel
def ends_with_address(text: Bytes, span: Span) -> bool:
    start, end = chars.trim(text, span[0], span[1])
    at, dots, colons = end, 0, 0
    while at > start and _IN_ADDRESS[text[at - 1]]:
        at -= 1
        dots += text[at] == chars.DOT
        colons += text[at] == chars.COLON
    is_socket = chars.starts_with(text, max(start, end - len(_SOCKET)), end, _SOCKET)
    return dots == 3 or colons >= 2 or is_socket


@kernel
def has_only_addresses(text: Bytes, span: Span) -> bool:
    at, end = span
    while at < end and _IN_LIST[text[np.uint64(at)]]:
        at += 1
    return at == end and ends_with_address(text, span)
