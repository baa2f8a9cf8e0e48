"""The models of the actions: what a run does."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from onbeat.resources.base import Check, FieldError, Model, Name, Opaque, field, one_of, required
from onbeat.resources.values import REFERENCE, known_references, references

Expanded = AfterValidator(known_references)
# These patterns mean the same to Python and to CEL.
HEADER_NAME = "^[-!#$%&'*+.^_`|~0-9A-Za-z]+$"
WEB_ADDRESS = "(?i)^https?://[^/?#]"
UNESCAPED_REFERENCE = "(^|[^$])[$][(]ONBEAT_[A-Za-z0-9_]*[)]"
REFERENCE_IN_HOST = "^[^/]*//[^/?#]*[$][(]ONBEAT_"
NOT_AN_ADDRESS = "must start with http:// or https:// and name a host"


def _text_check(name: str, pattern: str, message: str, *, wanted: bool) -> Check:
    """The check that the field `name`, if set, holds `pattern`, or that it does not."""
    return Check(
        name,
        message,
        f'!has(self.{name}) || {"" if wanted else "!"}self.{name}.matches("{pattern}")',
        lambda self: getattr(self, name) is None or bool(re.search(pattern, getattr(self, name))) == wanted,
    )


def _plain(name: str, instead: str, pattern: str = UNESCAPED_REFERENCE) -> Check:
    message = f"$(ONBEAT_…) can't be used here, where a value would not stay data: {instead}"
    return _text_check(name, pattern, message, wanted=False)


def _no_references(text: str, instead: str) -> None:
    for name in references(text):
        raise ValueError(f"$({name}) can't be used here, where a value would not stay data: {instead}")


def check_url(url: str) -> str:
    """Its messages leave the URL out, since it may come from a Secret."""
    parts = urlsplit(url)
    _no_references(parts.netloc, "move it to the path or the query")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(NOT_AN_ADDRESS)
    try:
        _ = parts.port
    except ValueError:
        raise ValueError("the port must be a number up to 65535") from None
    known_references(url)
    return url


class KeyRef(Model):
    name: Name = required("The name of the object, in the job's namespace.")
    key: str = required("The key to read.", min_length=1, max_length=253)


class SecretSource(Model):
    secret_key_ref: KeyRef = required("A key of a Secret. It is read when needed, and follows rotation.")


class ValueSource(Model):
    secret_key_ref: KeyRef | None = field("A key of a Secret. Its value is masked in captured output.")
    config_map_key_ref: KeyRef | None = field("A key of a ConfigMap.")

    checks: ClassVar = (one_of("secret_key_ref", "config_map_key_ref"),)


class NamedValue(Model):
    name: str = required("The name.", max_length=253, pattern=r"^[^=\s]+$")
    value: Annotated[str, Expanded] | None = field("The value. It may hold $(ONBEAT_…) references.")
    value_from: ValueSource | None = field("Where to read the value.")

    checks: ClassVar[tuple[Check, ...]] = (one_of("value", "value_from", optional=True),)


class Header(NamedValue):
    checks: ClassVar = (
        *NamedValue.checks,
        _text_check("name", HEADER_NAME, "use letters, digits and dashes only, with no colon", wanted=True),
    )


class CronJobRef(Model):
    name: Name = required("A CronJob in this namespace. Suspend it, so that only onbeat starts its Jobs.")


class Http(Model):
    url: Annotated[str, AfterValidator(check_url)] | None = field(
        "The address. Its path and query may hold $(ONBEAT_…) references, which are percent-encoded.", max_length=8192
    )
    url_from: SecretSource | None = field("The address, from a Secret.")
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] | None = field(
        "By default POST with a body, else GET."
    )
    headers: list[Header] | None = field("Headers, written like a pod's env.", max_length=64)
    body: str | None = field("The body, sent as it is.", max_length=262_144)
    json_body: Annotated[Any, Expanded] = field(
        "The body, sent as JSON. Its strings may hold $(ONBEAT_…) references.", alias="json"
    )
    success_codes: list[Annotated[int, Field(ge=100, le=599, strict=True)]] | None = field(
        "The status codes that mean success. By default 200 to 299.", min_length=1, max_length=100
    )
    ca_bundle: str | None = field("PEM certificates to trust instead of the system's.", max_length=262_144)

    checks: ClassVar = (
        one_of("url", "url_from"),
        _text_check("url", WEB_ADDRESS, NOT_AN_ADDRESS, wanted=True),
        _plain("url", "move it to the path or the query", REFERENCE_IN_HOST),
        _plain("body", "use json instead of body"),
    )

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        """No Check, since CEL can't see a field that may be of any type."""
        if self.body is not None and self.json_body is not None:
            raise FieldError("", "set at most one of body and json")
        return self


class SqlQuery(Model):
    connection: SecretSource = required("The URI of your Postgres database, from a Secret.")
    statement: str = required("What to run, as `psql -c` would.", min_length=1, max_length=262_144)
    params: Annotated[list[Any], Expanded] | None = field(
        "The values of $1, $2 and so on. They may hold $(ONBEAT_…) references.", max_length=100
    )

    checks: ClassVar = (_plain("statement", "write $1 and put the reference in params"),)


class Sql(SqlQuery):
    exactly_once: bool = field(
        "Insert the idempotency key in a ledger table in that database, in one transaction with the statement, "
        "so that a second attempt changes nothing.",
        False,
    )


class Exec(Model):
    command: list[str] = required(
        "The program and its arguments, run in the pool's image with no shell. "
        "An argument may be one whole $(ONBEAT_…) reference.",
        min_length=1,
        max_length=256,
    )
    env: list[NamedValue] | None = field("Variables to add to a clean environment.", max_length=256)

    checks: ClassVar = (
        Check("command", "must start with a program", "size(self.command[0]) > 0", lambda self: self.command[0]),
    )

    @field_validator("command")
    @classmethod
    def _whole_references(cls, command: list[str]) -> list[str]:
        """Inside a longer argument, such as a script for `sh -c`, a value could be read as code."""
        for index, argument in enumerate(command):
            if index == 0 or not REFERENCE.fullmatch(argument):
                _no_references(argument, "make it an argument of its own, or read the environment variable")
        known_references(command)
        return command


class Python(Model):
    function: str = required(
        "A function in the pool's image, as module:name. It gets a context and returns JSON.",
        max_length=512,
        pattern=r"^[A-Za-z_][A-Za-z0-9_.]*:[A-Za-z_][A-Za-z0-9_.]*$",
    )
    kwargs: Annotated[Opaque, Expanded] | None = field(
        "Its keyword arguments. Their strings may hold $(ONBEAT_…) references."
    )
