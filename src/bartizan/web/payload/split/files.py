"""Whether a file is dangerous to store: a browser or a server would run script in it.

Source code and manuals quote SQL, shell commands and paths, so no other file is scored.
"""

import string

import numpy as np

from bartizan.native.jit import kernel
from bartizan.native.records import Array, Bytes, Span
from bartizan.web.payload import chars
from bartizan.web.payload.chars import (
    BLANK,
    LETTER,
    LOWER,
    TRAITS,
    contains_any,
    literal,
    peek,
    skip,
    starts_with,
    starts_with_any,
    word_list,
)
from bartizan.web.payload.decode import read_entity
from bartizan.web.payload.fields import Field, Kind, span_of

_PAGE_ENDINGS = word_list(b".htm", b".shtm", b".phtm", b".xht", b".svg", b".xml", b".xsl")
_PAGE_TYPES = word_list(b"html", b"/xml", b"+xml", b"xsl", b"svg")
_SCRIPT, _SCRIPT_ATTRIBUTES = literal(b"script"), word_list(b"on", b"srcdoc")
_ANIMATED, _LINK = literal(b"attributename"), word_list(b"href", b"&")
_ENTITY = literal(b"<!entity")  # it may spell markup, or name a file on the server
_JAVASCRIPT, _VBSCRIPT = literal(b"javascript:"), literal(b"vbscript:")
_DATA_TEXT, _DATA_APPLICATION = literal(b"data:text/"), literal(b"data:application/x")
# A picture's script runs only in these elements.
_DATA_SVG, _EMBEDDING = (
    literal(b"data:image/svg"),
    word_list(b"iframe", b"frame", b"embed", b"object"),
)
_SHORTEST_HANDLER, _LONGEST_NAME = len("oncut"), 64

_PICTURE = word_list(b"image/")
_PHP = word_list(b"<?php", b"<?=", b"<? ")
_SERVER_CODE = word_list(
    *(
        b"<?php",
        b"<?=",
        b"<? ",
        b"<jsp:",
        b"<% ",
        b"<%@",
        b"<%=",
        b"<%\n",
        b"<%\r",
        b"<%ev",
        b"<%ex",
    )
)
# What a web shell takes its orders from, or hides its code in.
_SHELL_INPUT = word_list(
    *(b"$_get", b"$_post", b"$_request", b"$_cookie", b"$_server['http_", b"php://input"),
    *(b"request.getparameter", b"request(", b"request[", b"request.item", b"request.form"),
    *(b"base64_decode", b"gzinflate", b"str_rot13"),
)
_OPENS_CODE = LETTER | chars.PUNCTUATION
_CALLS = b"eval", b"assert", b"system", b"exec", b"shell_exec", b"passthru", b"popen", b"proc_open"
_SHELL_SINKS = word_list(
    *(call + gap + b"(" for call in _CALLS for gap in (b"", b" ")),
    *(
        b"`$_",
        b"eval request",
        b"execute request",
        b"runtime.getruntime().exec",
        b"processbuilder(",
    ),
    b"create_function(",
)

# The states of HTML's tokenizer inside a tag, as bits.
_OPENED, _TAG_NAME, _BEFORE_NAME, _NAME, _AFTER_NAME = 1, 2, 4, 8, 16
_BEFORE_VALUE, _BARE_VALUE, _DOUBLE_QUOTED, _SINGLE_QUOTED = 32, 64, 128, 256
_STATES = 9


def _next_state(state: int, character: str) -> int:
    """As the HTML standard has it, less the states that make no difference to attributes."""
    is_blank = character in " \t\n\f\r"
    if state in (_DOUBLE_QUOTED, _SINGLE_QUOTED):
        closing = '"' if state == _DOUBLE_QUOTED else "'"
        return _BEFORE_NAME if character == closing else state
    if state == _OPENED:  # XML also lets a name start with these
        is_name = character in string.ascii_letters + "_:?" or not character.isascii()
        return _TAG_NAME * is_name
    if character == ">":
        return 0
    if state == _BEFORE_VALUE:
        quoted = {'"': _DOUBLE_QUOTED, "'": _SINGLE_QUOTED}
        return state if is_blank else quoted.get(character, _BARE_VALUE)
    if state == _BARE_VALUE:
        return _BEFORE_NAME if is_blank else state
    if state in (_NAME, _AFTER_NAME) and (is_blank or character == "="):
        return _AFTER_NAME if is_blank else _BEFORE_VALUE
    if is_blank or character == "/":
        return _BEFORE_NAME
    return _TAG_NAME if state == _TAG_NAME else _NAME


def _transition_table() -> Array:
    """For each set of states and each byte, the next set.

    Every `<` opens a tag, also in a comment or a quoted value, since parsers differ on where
    those end. Following all these tags at once keeps the time linear.
    """
    table = np.zeros((1, 256), np.uint16)
    table[0, chars.LESS] = _OPENED
    for place in range(_STATES):
        step = np.array([_next_state(1 << place, chr(byte)) for byte in range(256)], np.uint16)
        table = np.concatenate([table, table | step])
    return table


_TRANSITIONS = _transition_table()


@kernel
def is_page_name(text: Bytes, name: Span) -> bool:
    """Whether a file of this name may be served as HTML or XML. Frameworks undo escapes and drop
    unprintable characters, so any ending but a plain one may turn into such an ending."""
    start, end = name
    ending = end
    while ending > start and TRAITS[text[ending - 1]] & chars.ALPHANUMERIC:
        ending -= 1
    is_plain = ending == start or (ending < end and text[ending - 1] == chars.DOT)
    return not is_plain or contains_any(text, name, _PAGE_ENDINGS)


@kernel
def file_kind(text: Bytes, content: Span, has_page_name: bool, content_type: Span) -> int:
    """The `Kind` of an uploaded file: PAGE if it may be served as markup, and otherwise FILE.

    PHP that is declared a picture is a VALUE, so that it is always scored.
    """
    is_php = starts_with_any(text, content[0], content[1], _PHP)
    if is_php and contains_any(text, content_type, _PICTURE):  # no honest client says so
        return Kind.VALUE.value
    is_page = has_page_name or contains_any(text, content_type, _PAGE_TYPES)
    return Kind.PAGE.value if is_page else Kind.FILE.value


@kernel
def _opens_with_markup(text: Bytes, start: int, end: int) -> bool:
    """Whether it starts with `<`, so that a browser that sniffs its type would see a page."""
    return peek(text, skip(text, start, end, BLANK | chars.FOREIGN), end) == chars.LESS


@kernel
def _starts_with_scheme(text: Bytes, at: int, end: int, scheme: Bytes) -> bool:
    """Whether a URL has this scheme for a browser, which undoes entities and skips blanks."""
    matched = 0
    while at < end and matched < len(scheme):
        character, after = read_entity(text, at, end) if text[at] == chars.AMPERSAND else (0, -1)
        character, at = (character, after) if after >= 0 else (text[at] + 0, at + 1)
        if character < 0x80 and LOWER[character] == scheme[matched]:
            matched += 1
        elif character > chars.SPACE:
            return False
    return matched == len(scheme)


@kernel
def _opens_script_url(text: Bytes, at: int, end: int, may_embed: bool) -> bool:
    return (
        _starts_with_scheme(text, at, end, _JAVASCRIPT)
        or _starts_with_scheme(text, at, end, _VBSCRIPT)
        or _starts_with_scheme(text, at, end, _DATA_TEXT)
        or _starts_with_scheme(text, at, end, _DATA_APPLICATION)
        or (may_embed and _starts_with_scheme(text, at, end, _DATA_SVG))
    )


@kernel
def _is_script_attribute(text: Bytes, at: int, end: int) -> bool:
    name_end = skip(text, at, min(at + _LONGEST_NAME, end), LETTER)
    if name_end - at < _SHORTEST_HANDLER:
        return False
    equals = skip(text, name_end, end, BLANK)
    if peek(text, equals, end) != chars.EQUALS:
        return False
    if starts_with(text, at, end, _ANIMATED):  # SVG can animate a link into a script URL
        value = skip(text, equals + 1, end, BLANK | chars.QUOTATION)
        return contains_any(text, (value, min(value + len("xlink:href"), end)), _LINK)
    return starts_with_any(text, at, end, _SCRIPT_ATTRIBUTES)


@kernel
def _is_script_element(text: Bytes, at: int, end: int) -> bool:
    """Whether the tag name at `at`, after any namespace prefix, is `script`."""
    after = at + len(_SCRIPT)
    return starts_with(text, at, end, _SCRIPT) and not TRAITS[peek(text, after, end)] & chars.PLAIN


@kernel
def _has_browser_script(text: Bytes, start: int, end: int) -> bool:
    """Whether markup has a script element, an event handler, a script URL or an entity."""
    states, previous, may_embed = 0, chars.NUL, False
    for at in range(start, end):
        byte = text[at]
        if byte == chars.LESS and starts_with(text, at, end, _ENTITY):
            return True
        opens_tag_name = states & (_OPENED | _TAG_NAME * (previous == chars.COLON)) != 0
        if opens_tag_name and _is_script_element(text, at, end):
            return True
        may_embed = may_embed or (opens_tag_name and starts_with_any(text, at, end, _EMBEDDING))
        if states & (_BEFORE_NAME | _AFTER_NAME) and _is_script_attribute(text, at, end):
            return True
        opens_value = states & _BEFORE_VALUE and not TRAITS[byte] & BLANK
        is_quoted = TRAITS[byte] & chars.QUOTATION != 0
        if opens_value and _opens_script_url(text, at + is_quoted, end, may_embed):
            return True
        states, previous = _TRANSITIONS[states, byte] + 0, byte + 0
    return False


@kernel
def _runs_variable(text: Bytes, at: int, end: int) -> bool:
    """Whether a function that runs code is called here, on more than one fixed string."""
    length = chars.prefix_length(text, at, end, _SHELL_SINKS)
    if not length or text[at - 1] in (
        chars.GREATER,
        chars.COLON,
        chars.DOT,
    ):  # some object's method
        return False
    opening = skip(text, at + length, end, BLANK)
    if peek(text, opening, end) != chars.APOSTROPHE:  # PHP expands variables in double quotes
        return True
    closing = chars.find(text, opening + 1, end, chars.APOSTROPHE)
    return peek(text, closing + 1, end) != chars.CLOSE_PAREN


@kernel
def _has_web_shell(text: Bytes, start: int, end: int) -> bool:
    """Whether PHP, JSP or ASP in it takes a request's input and runs code. It may be a picture."""
    opening = chars.find(text, start, end, chars.LESS)
    while opening < end and not starts_with_any(text, opening, end, _SERVER_CODE):
        opening = chars.find(text, opening + 1, end, chars.LESS)
    has_input = has_sink = False
    for at in range(opening + 1, end):
        if TRAITS[text[at]] & _OPENS_CODE and not TRAITS[text[at - 1]] & LETTER:
            has_input = has_input or starts_with_any(text, at, end, _SHELL_INPUT)
            has_sink = has_sink or _runs_variable(text, at, end)
        if has_input and has_sink:
            return True
    return False


@kernel
def holds_script(text: Bytes, file: Field) -> bool:
    """Whether a file has script that a browser would run, or a web shell."""
    start, end = span_of(file)
    is_page = file.kind == Kind.PAGE.value or _opens_with_markup(text, start, end)
    return (is_page and _has_browser_script(text, start, end)) or _has_web_shell(text, start, end)
