"""The order of a line's parts, from a server's own format line or from a header in the log."""

import re
from dataclasses import dataclass
from functools import lru_cache

from bartizan.errors import InputError
from bartizan.native.records import Array, allocate
from bartizan.web.logs.formats import APACHE_DIRECTIVES, role_of
from bartizan.web.logs.parse.by_template import MAX_COLUMNS, MAX_ENDING, Columns
from bartizan.web.logs.parse.line import Role
from bartizan.web.payload.chars import PERCENT_ESCAPE
from bartizan.web.payload.decode import STRING_ESCAPES

HEADER = re.compile(rb"#[Ff]ields[:\t]([^\n]*)")
TARGET_ROLES = {Role.REQUEST_LINE, Role.TARGET, Role.PATH, Role.QUERY}
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_DIRECTIVE = re.compile(r"%[<>!,\d]*(?:\{([^}]*)\})?[<>]?([A-Za-z%])")
_STRING = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""")


@dataclass(frozen=True)
class Layout:
    """The order of a log line's parts. With no columns, each line is recognised by its shape."""

    columns: tuple[tuple[Role, bytes], ...] = ()  # each with the text that ends it
    escapes: int = STRING_ESCAPES
    is_w3c: bool = False  # values may be quoted, and a user agent's spaces may be pluses
    client_has_port: bool = False

    @property
    def record(self) -> Array:
        return _record(self)


BY_SHAPE = Layout()


@lru_cache(maxsize=64)
def _record(layout: Layout) -> Array:
    record = allocate(Columns)
    record["count"], record["escapes"] = len(layout.columns), layout.escapes
    record["may_quote"], record["client_has_port"] = layout.is_w3c, layout.client_has_port
    for column, (role, ending) in zip(record["columns"][0], layout.columns, strict=False):
        column["role"], column["length"] = role, len(ending)
        column["ending"][: len(ending)] = list(ending)
    return record


def from_header(line: bytes) -> Layout:
    """The layout that W3C's `#Fields:` or Zeek's `#fields` line states, if it lists requests."""
    names, is_zeek = line.decode("latin-1").split()[1:], line.startswith(b"#fields\t")
    roles = [role_of(name) for name in names]
    if not TARGET_ROLES.intersection(roles) or len(roles) > MAX_COLUMNS:
        return BY_SHAPE
    if is_zeek and "method" not in names:  # dns.log has a `query` too
        return BY_SHAPE
    is_cloudfront = "x-edge-location" in names or "x-host-header" in names
    endings = [b"\t" if is_zeek or is_cloudfront else b" "] * (len(roles) - 1) + [b""]
    escapes = STRING_ESCAPES if is_zeek else PERCENT_ESCAPE if is_cloudfront else 0
    return Layout(tuple(zip(roles, endings, strict=True)), escapes, is_w3c=not escapes)


def _unwrap(line: str) -> str:
    """The format itself, out of a whole `log_format`, `LogFormat` or `CustomLog` statement."""
    if statement := re.match(r"(?i)\s*(log_format|LogFormat|CustomLog)\s", line):
        strings = [single or double for single, double in _STRING.findall(line)]
        line = "".join(strings[-1:] if statement[1].lower() == "customlog" else strings)
    return re.sub(r"""\\([t"'\\])""", lambda escape: escape[1].replace("t", "\t"), line)


def _simplify(template: str) -> str:
    """Rewrite what a column with a fixed ending cannot hold."""
    template = _VARIABLE.sub(r"${\1}", template)
    template = template.replace("${remote_addr}:${remote_port}", "${client_and_port}")
    template = template.replace("${time_local} ", "${date} ${time} ")  # it has a space of its own
    names = {role_of(name): name for name in _VARIABLE.findall(template)}
    if Role.CLIENT not in names and (header := names.get(Role.FORWARDED, names.get(Role.REAL_IP))):
        template = template.replace(f"${{{header}}}", "${client}", 1)
    return re.sub(r"\[\$\{time\}(?:[. ]\$\{time\})+\]", "[${time}]", template)  # one, in parts


def _as_nginx(directive: re.Match[str]) -> str:
    argument, letter = directive.groups()
    if letter == "%":
        return "%"
    if argument and letter in "iCt":
        name = {"i": "http_" + re.sub(r"\W", "_", argument), "C": "extra", "t": "time"}[letter]
        return f"${{{name}}}"
    return _VARIABLE.sub(r"${\1}", APACHE_DIRECTIVES.get(letter, "$_"))


def from_template(line: str) -> Layout:
    """The layout of nginx's `log_format` or Apache's `LogFormat`, or of its string alone."""
    template = _unwrap(line)
    if not _VARIABLE.search(template):
        template = _DIRECTIVE.sub(_as_nginx, template)
    lead, *pieces = _VARIABLE.split(template := _simplify(template).strip())
    columns = [(Role.IGNORED, lead.encode())] * bool(lead)
    for name, ending in zip(pieces[::2], pieces[1::2], strict=True):
        role = role_of(name)
        if columns and not columns[-1][1]:  # as in `$uri$is_args$args`: together they are one
            earlier = columns.pop()[0]
            role = Role.PATH if TARGET_ROLES & {earlier, role} else Role.EXTRA
        columns.append((role, ending.encode()))
    if not TARGET_ROLES.intersection(role for role, _ in columns):
        raise InputError("the format names no request: it needs $request, $request_uri, %r or %U")
    if len(columns) > MAX_COLUMNS or max(len(ending) for _, ending in columns) > MAX_ENDING:
        raise InputError(
            f"the format has over {MAX_COLUMNS} fields, or {MAX_ENDING} bytes between two"
        )
    columns += [(Role.EXTRA, b"")] * bool(columns[-1][1])  # whatever else the line has
    return Layout(tuple(columns), client_has_port="{client_and_port}" in template)
