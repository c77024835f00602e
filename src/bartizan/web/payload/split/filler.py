"""Remove padding that an attack's target ignores: control bytes, comments, breaks in a scheme.

The model sees only a few words at once, so a field is also scored without this filler.
"""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes, Span
from bartizan.web.payload import chars
from bartizan.web.payload.chars import (
    CONTROL,
    LOWER,
    TAB_OR_BREAK,
    TRAITS,
    literal,
    search,
    word_list,
)
from bartizan.web.payload.fields import (
    MAX_LAYERS,
    Field,
    Kind,
    Tree,
    add_rewritten,
    reserve_text,
    span_of,
)

_SCHEME, _COMMENT, _COMMENT_END = literal(b"javascript:"), literal(b"/*"), literal(b"*/")
_NO_FILLER = word_list(b"/*!", b"/*M!", b"/**/")  # comments that MySQL runs, and the empty one


@kernel
def _ends_broken_scheme(text: Bytes, start: int, colon: int) -> bool:
    at, unmatched = colon, len(_SCHEME)
    while at >= start and unmatched:
        if LOWER[text[at]] == _SCHEME[unmatched - 1]:
            unmatched -= 1
        elif not TRAITS[text[at]] & TAB_OR_BREAK:
            return False
        at -= 1
    return not unmatched and colon - at > len(_SCHEME)


@kernel
def _has_broken_scheme(text: Bytes, start: int, end: int) -> bool:
    """Whether `javascript:` stands in the text with a tab or line break inside it."""
    colon = chars.find(text, start, end, chars.COLON)
    while colon < end and not _ends_broken_scheme(text, start, colon):
        colon = chars.find(text, colon + 1, end, chars.COLON)
    return colon < end


@kernel
def _find_comment(text: Bytes, at: int, end: int) -> Span:
    """The content of the next /* comment */ that is filler, or an empty span at `end`."""
    while at < end:
        opening = search(text, at, end, _COMMENT)
        closing = search(text, opening + len(_COMMENT), end, _COMMENT_END)
        if closing < end and not chars.starts_with_any(text, opening, end, _NO_FILLER):
            return opening + len(_COMMENT), closing
        at = closing + len(_COMMENT_END)
    return end, end


@kernel
def _reserve_copy(tree: Tree, field: Field) -> int:
    """Return where a shorter copy of the field may be written, or -1."""
    tree.complete &= field.layers < MAX_LAYERS
    return reserve_text(tree, field.end - field.start) if field.layers < MAX_LAYERS else -1


@kernel
def _add_without(tree: Tree, index: int, unwanted: int, as_spaces: bool) -> None:
    """Add a copy of the field in which the bytes of some traits are dropped, or are spaces."""
    field: Field = tree.fields[index]
    text, (start, end) = tree.text, span_of(field)
    first = written = _reserve_copy(tree, field)
    if first < 0:
        return
    for at in range(start, end):
        is_kept = not TRAITS[text[at]] & unwanted
        text[written] = text[at] if is_kept else chars.SPACE
        written += is_kept or as_spaces
    add_rewritten(tree, index, (first, written), Kind.TEXT.value if as_spaces else field.kind + 0)


@kernel
def _add_with_empty_comments(tree: Tree, index: int) -> None:
    field: Field = tree.fields[index]
    text, (at, end) = tree.text, span_of(field)
    first = written = _reserve_copy(tree, field)
    while first >= 0 and at < end:
        content, closing = _find_comment(text, at, end)
        for position in range(at, content):
            text[written] = text[position]
            written += 1
        if closing < end:
            text[written], text[written + 1] = chars.STAR, chars.SLASH
            written += len(_COMMENT_END)
        at = closing + len(_COMMENT_END)
    if first >= 0:
        add_rewritten(tree, index, (first, written), Kind.TEXT.value)


@kernel
def add_without_filler(tree: Tree, index: int) -> None:
    """Add a copy without one kind of filler. Expanding that copy removes the next kind."""
    field: Field = tree.fields[index]
    start, end = span_of(field)
    if field.traits & CONTROL:  # some parsers drop them, and some take them for white space
        _add_without(tree, index, CONTROL, False)
        _add_without(tree, index, CONTROL, True)
    elif field.traits & TAB_OR_BREAK and _has_broken_scheme(tree.text, start, end):
        _add_without(tree, index, TAB_OR_BREAK, False)
    elif field.traits & chars.STARRED and _find_comment(tree.text, start, end)[0] < end:
        _add_with_empty_comments(tree, index)
