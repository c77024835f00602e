"""A field's context: its place in the request, which is one more node of its graph.

`../a.json` is a link in `content` and an attack in `file`, and `/.env` matters only as the path.
The context is the path, or the outermost name above the field. An application chooses that name,
whereas a sender could choose any name further in.
"""

from bartizan.native.jit import kernel
from bartizan.native.records import Bytes, Span
from bartizan.web.payload import chars
from bartizan.web.payload.fields import NO_PARENT, Field, RequestPart, Tree
from bartizan.web.payload.inputs import Input, Root
from bartizan.web.payload.words import KEY_SEED, hash_run

NO_CONTEXT, IN_PATH = 0, 1
_REFERER = chars.literal(b"referer")


@kernel
def _name_key(text: Bytes, name: Span) -> int:
    """The key of a name's first word: `filter` in `$filter` or `filter[price]`."""
    start = chars.skip(text, name[0], name[1], chars.PUNCTUATION)
    key, _, after = hash_run(text, start, name[1], KEY_SEED)
    return key if after > start else NO_CONTEXT


@kernel
def root_context(item: Input) -> int:
    """The context that an input brings. A log's Referer comes without its header's name."""
    if item.root == Root.REFERER.value:
        return hash_run(_REFERER, 0, len(_REFERER), KEY_SEED)[0]
    return item.context


@kernel
def set_context(tree: Tree, field: Field) -> None:
    """Give a field its parent's context, or its own if that has none."""
    if field.parent == NO_PARENT:
        return
    field.context = tree.fields[field.parent].context
    if field.context == NO_CONTEXT and field.part == RequestPart.PATH.value and not field.layers:
        field.context = IN_PATH
    elif field.context == NO_CONTEXT:
        field.context = _name_key(tree.text, (field.name_start + 0, field.name_end + 0))
