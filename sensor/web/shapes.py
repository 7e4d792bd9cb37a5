"""The types with which a route says what it takes and gives, from which /openapi.json is made.

A route has a docstring, whose first paragraph is its summary, and returns a `Shape`. If it builds its own `Response`,
it gives that shape as `response_model`, or a media type with `responses=sends(...)`. `responses=fails(...)` names the
statuses beyond those that `description.py` gives to every route.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Any, Literal, NotRequired, Union, get_args, get_origin

from msgspec import Struct, UnsetType, structs
from pydantic import ConfigDict, Field, GetJsonSchemaHandler, TypeAdapter, with_config
from typing_extensions import TypedDict

from sensor.core.events import Message

Responses = dict[int | str, dict[str, Any]]


@with_config(ConfigDict(extra="allow"))
class Shape(TypedDict):
    """A JSON object, to which a later version may add fields."""


def about(meaning: str) -> Any:
    """Describes a field, as in `Annotated[int, about("…")]`."""
    return Field(description=meaning)


class Like:
    """Describes a value that stays untyped in the code, as in `Annotated[EventMap, Like(Shape)]`. It checks nothing.

    The value may also have the fields of any one of the structs in `beside`, or `only` some of all those fields.
    """

    def __init__(self, shape: Any, beside: Collection[type[Struct]] = (), only: Collection[str] = ()) -> None:
        self._shape, self._beside, self._only = shape, tuple(beside), tuple(only)

    def __get_pydantic_json_schema__(self, _: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        shape = _extended(self._shape, self._beside, self._only) if self._beside else _for_pydantic(self._shape)
        return handler(TypeAdapter(shape).core_schema)


def sends(*media_types: str) -> Responses:
    return {200: {"content": {media_type: {} for media_type in media_types}}}


def fails(*statuses: int) -> Responses:
    return {status: {} for status in statuses}


JPEG, MP4, CSV = sends("image/jpeg"), sends("video/mp4"), sends("text/csv")


def _for_pydantic(hint: Any) -> Any:
    """Returns the type with a TypedDict in place of each of msgspec's structs."""
    if isinstance(hint, type) and issubclass(hint, Struct):
        return _of_struct(hint)
    if get_origin(hint) in (Union, UnionType):
        return reduce(or_, (_for_pydantic(each) for each in get_args(hint) if each is not UnsetType))
    return list[_for_pydantic(get_args(hint)[0])] if get_origin(hint) is list else hint  # type: ignore[misc]


@cache
def _of_struct(struct: type[Struct]) -> Any:
    return _typed_dict(struct.__name__ + "Event" * issubclass(struct, Message), _fields_of([struct]), None)


@cache
def _extended(shape: Any, beside: tuple[type[Struct], ...], only: tuple[str, ...]) -> Any:
    fields = _fields_of(beside) | shape.__annotations__
    return _typed_dict(shape.__name__, {name: fields[name] for name in only or fields}, shape.__doc__)


def _fields_of(choices: Collection[type[Struct]]) -> dict[str, Any]:
    """Returns the fields of a map that was made from any one of these structs."""
    hints, always = defaultdict(list), defaultdict[str, int](int)
    for struct in choices:
        config = struct.__struct_config__
        if config.tag_field:
            hints[config.tag_field].append(Literal[config.tag])
            always[config.tag_field] += 1
        for field in structs.fields(struct):
            is_stamped = issubclass(struct, Message) and field.name in Message.__struct_fields__
            hints[field.encode_name].append(_for_pydantic(field.type))
            always[field.encode_name] += field.required or is_stamped or not config.omit_defaults
    united = {name: Union[tuple(each)] for name, each in hints.items()}  # noqa: UP007
    return {name: hint if always[name] == len(choices) else NotRequired[hint] for name, hint in united.items()}


def _typed_dict(name: str, fields: dict[str, Any], doc: str | None) -> Any:
    made: Any = TypedDict(name, fields)  # type: ignore[misc]
    made.__doc__ = doc
    return made
