"""Requests that have a mode or limits of their own."""

from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from bartizan.web.payload.fields import MAX_DEPTH, MAX_FIELDS, MAX_INPUT
from bartizan.web.policy.scope import Scope

_ROOM_FOR_HEADERS = 1 << 20

Mode: TypeAlias = Literal["block", "monitor"]
TextSize: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=MAX_INPUT - _ROOM_FOR_HEADERS)]
Size: TypeAlias = Annotated[int, msgspec.Meta(ge=1)]
Seconds: TypeAlias = Annotated[float, msgspec.Meta(gt=0)]
Depth: TypeAlias = Annotated[int, msgspec.Meta(ge=8, le=MAX_DEPTH - 1)]
FieldCount: TypeAlias = Annotated[int, msgspec.Meta(ge=1, le=MAX_FIELDS)]


class Route(Scope, frozen=True):
    """Settings that take the place of the policy's own, for some requests."""

    mode: Mode | None = None
    max_text: TextSize | None = None
    max_upload: Size | None = None
    body_timeout: Seconds | None = None
    max_depth: Depth | None = None
    max_fields: FieldCount | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_everywhere:
            raise ValueError("a route needs a path, methods, hosts or clients")
        if not self.settings:
            raise ValueError(f"a route needs one of {', '.join(_SETTINGS)}")

    @property
    def settings(self) -> dict[str, Any]:
        return {key: value for key in _SETTINGS if (value := getattr(self, key)) is not None}


_SETTINGS = Route.__struct_fields__[len(Scope.__struct_fields__) :]


def stricter(one: Any, other: Any) -> Any:
    """The stricter of two modes, or of two limits."""
    return "block" if "block" in (one, other) else min(one, other)
