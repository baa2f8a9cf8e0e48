"""What all the models share: spelling, field types, and checks that both the API server and onbeat apply."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)
from pydantic.alias_generators import to_camel

from onbeat.schedule.duration import format_duration, parse_duration
from onbeat.schedule.instants import parse_time
from onbeat.schedule.zones import load_zone

LONGEST = timedelta(days=3650)
NAME_PATTERN = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"
DURATION_PATTERN = (
    "^[+]?(0|(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|\N{MICRO SIGN}s|\N{GREEK SMALL LETTER MU}s|ms|s|m|h))+)$"
)


class FieldError(ValueError):
    """A fault in one field below the model that is being validated."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class Check:
    """One rule in both languages, side by side: CEL refuses at apply time, Python in `onbeat validate`."""

    field: str
    message: str
    cel: str
    holds: Callable[[Any], object]


def one_of(*fields: str, optional: bool = False) -> Check:
    """The check that exactly one of `fields` is set, or at most one if `optional`."""
    names = [to_camel(field) for field in fields]
    given = " + ".join(f"(has(self.{name}) ? 1 : 0)" for name in names)
    return Check(
        "",
        f"set {'at most' if optional else 'exactly'} one of {', '.join(names[:-1])} and {names[-1]}",
        f"{given} {'<=' if optional else '=='} 1",
        lambda self: (0 if optional else 1) <= sum(getattr(self, field) is not None for field in fields) <= 1,
    )


def _add_cel(schema: dict[str, Any], model: type["Model"]) -> None:
    if model.checks:
        schema["x-kubernetes-validations"] = [
            {"rule": check.cel, "message": check.message} | ({"fieldPath": f".{check.field}"} if check.field else {})
            for check in model.checks
        ]


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        serialize_by_alias=True,
        extra="forbid",
        frozen=True,
        validate_default=True,
        defer_build=True,
        json_schema_extra=_add_cel,
    )

    checks: ClassVar[tuple[Check, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        """The API server reads `field:` with no value as an absent field."""
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _apply_checks(self) -> Self:
        for check in self.checks:
            if not check.holds(self):
                raise FieldError(check.field, check.message)
        return self


def field(description: str, default: Any = None, **constraints: Any) -> Any:
    """An optional field. Its default is given as a manifest would spell it."""
    return Field(default, description=description, **_exact_type(default, constraints))


def required(description: str, **constraints: Any) -> Any:
    return Field(description=description, **_exact_type(None, constraints))


def _exact_type(default: object, constraints: dict[str, Any]) -> dict[str, Any]:
    """The API server takes no "3" for a number and no "true" for a boolean, where pydantic would."""
    return constraints | {"strict": True} if "ge" in constraints or isinstance(default, bool) else constraints


def _duration(value: object) -> timedelta:
    if not isinstance(value, str):
        raise ValueError(f"{value!r} is not a duration: give it a unit, as in 90s or 1h30m")
    duration = parse_duration(value)
    if duration > LONGEST:
        raise ValueError(f"{value} is out of range: use 0s to {format_duration(LONGEST)}")
    return duration


def at_least(name: str, least: str) -> Check:
    """The check that the duration field `name`, if set, is `least` or more."""
    spelled, bound = to_camel(name), parse_duration(least)
    return Check(
        spelled,
        f"must be at least {least}",
        # Text that is no duration has a message of its own.
        f"!has(self.{spelled}) || !self.{spelled}.matches('{DURATION_PATTERN}')"
        f" || duration(self.{spelled}) >= duration('{least}')",
        lambda self: getattr(self, name) is None or getattr(self, name) >= bound,
    )


def _zone(name: str) -> str:
    load_zone(name)
    return name


def _time(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    # People may leave out the T or the seconds elsewhere, but the API server wants both.
    if not re.match(r".{10}[Tt]..:..:", str(value)):
        raise ValueError(f"{value!r} is not a time: write it like 2030-01-31T18:00:00Z")
    return parse_time(str(value))


def _text_schema(rule: str, message: str, longest: int) -> WithJsonSchema:
    validations = [{"rule": rule, "message": message}]
    return WithJsonSchema({"type": "string", "maxLength": longest, "x-kubernetes-validations": validations})


Duration = Annotated[
    timedelta,
    PlainValidator(_duration),
    PlainSerializer(format_duration),
    _text_schema(
        f"self.matches('{DURATION_PATTERN}') && duration(self) <= duration('{format_duration(LONGEST)}')",
        f"must be a duration such as 90s or 1h30m, up to {format_duration(LONGEST)}; the largest unit is h",
        32,
    ),
]
TimeZone = Annotated[
    str,
    AfterValidator(_zone),
    _text_schema(
        # Go also knows Local, posix/… and bare offsets.
        "self.matches('^[A-Z]') && self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0",
        "must be an IANA time zone such as Europe/Berlin",
        64,
    ),
]
Time = Annotated[
    AwareDatetime,
    BeforeValidator(_time),
    WithJsonSchema(
        {
            "type": "string",
            "format": "date-time",
            "x-kubernetes-validations": [
                {"rule": "self >= timestamp('1970-01-01T00:00:00Z')", "message": "the earliest is 1970-01-01T00:00:00Z"}
            ],
        }
    ),
]
Name = Annotated[str, Field(max_length=253, pattern=NAME_PATTERN)]
Opaque = dict[str, Any]
