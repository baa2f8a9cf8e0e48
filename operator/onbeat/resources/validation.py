"""Judges an object of one of the four kinds. The operator and `onbeat validate` both call this."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from onbeat.resources.base import NAME_PATTERN, FieldError, Model
from onbeat.resources.kinds import KINDS, SCHEDULED_JOB
from onbeat.resources.names import API_VERSION, GROUP, SUSPENDED_UNTIL
from onbeat.resources.scheduledjob import annotated_suspension

Spec = TypeVar("Spec", bound=Model)

NAME_RULE = "use lower-case letters, digits, dashes and dots, starting and ending with a letter or digit"


@dataclass(frozen=True)
class Problem:
    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


class Invalid(Exception):
    """Only an edit helps."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("; ".join(map(str, problems)))
        self.problems = problems


def parse_spec(model: type[Spec], spec: object) -> Spec:
    """Raises Invalid."""
    for problem in _unstorable(spec, "spec"):
        raise Invalid(problem)
    try:
        return model.model_validate({} if spec is None else spec)
    except ValidationError as error:
        raise Invalid(*(_explain(model, each) for each in error.errors(include_url=False)[:20])) from None


def is_ours(document: Mapping[str, Any]) -> bool:
    """Whether the document is meant for onbeat, even if its apiVersion or kind is misspelled."""
    group = str(document.get("apiVersion", "")).partition("/")[0].lower()
    return group == GROUP or str(document.get("kind", "")).lower() == SCHEDULED_JOB.name.lower()


def problems(document: Mapping[str, Any]) -> list[Problem]:
    """All that is wrong with a whole manifest, as far as can be told without a cluster."""
    kind = KINDS.get(str(document.get("kind")))
    if kind is None:
        return [Problem("kind", f"{document.get('kind')!r} is unknown: use one of {', '.join(KINDS)}")]
    found = [
        Problem(str(key), "is unknown: fields other than apiVersion, kind and metadata go under spec")
        for key in document
        if key not in ("apiVersion", "kind", "metadata", "spec", "status")
    ]
    if document.get("apiVersion") != API_VERSION:
        found.append(Problem("apiVersion", f"must be {API_VERSION}"))
    found += _metadata_problems(document.get("metadata"), kind.longest_name)
    try:
        parse_spec(kind.spec, document.get("spec"))
    except Invalid as invalid:
        found += invalid.problems
    return found


def annotation_problems(annotations: Mapping[str, str]) -> list[Problem]:
    try:
        annotated_suspension(annotations)
    except ValueError as error:
        return [Problem(f"metadata.annotations[{SUSPENDED_UNTIL}]", str(error))]
    return []


def _metadata_problems(metadata: object, longest_name: int) -> Iterator[Problem]:
    given = metadata if isinstance(metadata, dict) else {}
    name = given.get("name")
    if not name or not isinstance(name, str):
        yield Problem("metadata.name", "is required, as a string")
    elif len(name) > longest_name:
        yield Problem("metadata.name", f"has {len(name)} characters: shorten it to {longest_name}")
    elif not re.fullmatch(NAME_PATTERN, name):
        yield Problem("metadata.name", NAME_RULE)
    for part in ("labels", "annotations"):
        entries = given.get(part) or {}
        if not isinstance(entries, dict) or not all(isinstance(value, str) for value in entries.values()):
            yield Problem(f"metadata.{part}", "must map names to strings: put the values in quotes")
        elif part == "annotations":
            yield from annotation_problems(entries)


def _unstorable(data: object, path: str) -> Iterator[Problem]:
    if isinstance(data, str) and "\0" in data:
        yield Problem(path, "holds a NUL character, which can't be stored: remove it")
    elif isinstance(data, dict):
        for key, part in data.items():
            if isinstance(key, bool):  # kubectl would rename it without a word
                words = "y, yes or on" if key else "n, no or off"
                yield Problem(
                    path, f"has a key that YAML reads as {str(key).lower()}, such as {words}: put it in quotes"
                )
            yield from _unstorable(key, path)
            yield from _unstorable(part, f"{path}.{key}")
    elif isinstance(data, list):
        for index, part in enumerate(data):
            yield from _unstorable(part, f"{path}[{index}]")


def _explain(model: type[Model], error: ErrorDetails) -> Problem:
    path = "spec" + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    cause = error.get("ctx", {}).get("error")
    if cause is not None and error["type"] == "value_error":
        return Problem(f"{path}.{cause.field}" if isinstance(cause, FieldError) and cause.field else path, str(cause))
    match error["type"]:
        case "missing":
            return Problem(path, "is required")
        case "extra_forbidden":
            known = _fields_at(model, error["loc"][:-1])
            near = get_close_matches(str(error["loc"][-1]), known, 1)
            return Problem(path, "is unknown: " + (f"did you mean {near[0]}?" if near else f"use {', '.join(known)}"))
        case "string_type":
            return Problem(path, "must be a string: put it in quotes")
        case "int_type" | "bool_type":
            wanted = "a whole number such as 3" if error["type"] == "int_type" else "true or false"
            return Problem(path, f"must be {wanted}, without quotes")
        case "model_type" | "dict_type":
            return Problem(path, "must be a mapping of fields")
        case "string_pattern_mismatch":
            pattern = error["ctx"]["pattern"]
            return Problem(path, NAME_RULE if pattern == NAME_PATTERN else f"{error['input']!r} must match {pattern}")
    return Problem(path, re.sub(r"^\w+ should", "must", error["msg"]).replace(" after validation", ""))


def _fields_at(model: Any, location: tuple[int | str, ...]) -> list[str]:
    def fields(of: Any) -> dict[str, Any]:
        if hasattr(of, "model_fields"):
            return {each.alias: each.annotation for each in of.model_fields.values()}
        return next(filter(None, map(fields, get_args(of))), {})

    for part in location:
        if isinstance(part, str):
            model = fields(model)[part]
    return list(fields(model))
