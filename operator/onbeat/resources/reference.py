"""Generates docs/reference.md from the CRDs' schemas."""

import json
from collections.abc import Iterator

from onbeat.resources.crds import GENERATED, Schema, schema_of
from onbeat.resources.kinds import KINDS
from onbeat.resources.names import API_VERSION, RUN_REQUESTED, SUSPENDED_UNTIL
from onbeat.resources.schemas import is_duration
from onbeat.resources.values import NAMES

_WORTH_SAYING = 512  # Lower limits on a string's length only bound names and codes, for CEL's sake.

INTRODUCTION = f"""<!-- {GENERATED} -->
# Reference

All four kinds are namespaced, in `{API_VERSION}`. `kubectl explain sj.spec` gives the same text. A duration is written
like `90s` or `1h30m`, and a time in RFC 3339. A field marked *required* is so only where its parent is given.
"""
CLOSING = f"""## Annotations on a ScheduledJob

| Annotation | Meaning |
|---|---|
| `{RUN_REQUESTED}` | Each new value asks for one run. |
| `{SUSPENDED_UNTIL}` | Suspends the job until this time, or `forever`. |

## Values that an action gets

As environment variables, on a function's context, or as `$(ONBEAT_…)` in the fields that say so:
{", ".join(f"`{name}`" for name in NAMES)}.
"""


def reference() -> str:
    parts = [INTRODUCTION]
    for kind in KINDS.values():
        spec = schema_of(kind.spec)
        parts += [f"## {kind.name}\n", f"{kind.description} Its name has {kind.longest_name} characters at most.\n"]
        parts += ["### spec\n", _table(spec)]
        if rules := list(_rules(spec)):
            parts += ["Rules that `kubectl apply` enforces:\n", "".join(rules)]
        parts += ["### status\n", _table(schema_of(kind.status))]
    return "\n".join([*parts, CLOSING])


def _fields(node: Schema, path: str = "") -> Iterator[tuple[str, Schema, bool]]:
    for name, part in node.get("properties", {}).items():
        yield path + name, part, name in node.get("required", ())
        yield from _fields(part.get("items", part), f"{path}{name}{'[]' * ('items' in part)}.")


def _table(schema: Schema) -> str:
    rows = ["| Field | Type | Default | Meaning |\n|---|---|---|---|\n"]
    for path, node, is_required in _fields(schema):
        value = node.get("default", {})
        default = "" if value == {} else f"`{value if isinstance(value, str) else json.dumps(value)}`"
        meaning = node["description"].replace("*", r"\*").replace("$", r"\$")
        rows.append(f"| `{path}` | {_type(node)} | {'*required*' if is_required else default} | {meaning} |\n")
    return "".join(rows)


def _type(node: Schema) -> str:
    if "enum" in node:
        return ", ".join(f"`{value}`" for value in node["enum"])
    if "items" in node:
        return "list" + (f" (up to {node['maxItems']:,})" if "maxItems" in node else "") + f" of {_type(node['items'])}"
    if "minimum" in node:
        return f"integer, {node['minimum']:,} " + (f"to {node['maximum']:,}" if "maximum" in node else "or more")
    if is_duration(node):
        return "duration"
    if node.get("format") == "date-time":
        return "time"
    kind = node.get("type", "string or integer" if node.get("x-kubernetes-int-or-string") else "any")
    return (
        f"{kind} of up to {node['maxLength']:,} characters" if node.get("maxLength", 0) >= _WORTH_SAYING else str(kind)
    )


def _rules(schema: Schema) -> Iterator[str]:
    for path, node, _ in [("", schema, False), *_fields(schema)]:
        holder, where = (node["items"], f"{path}[]") if "items" in node else (node, path)
        for check in holder.get("x-kubernetes-validations", ()) if "properties" in holder else ():
            field = (where + check.get("fieldPath", "")).strip(".") or "spec"
            yield f"- `{field}`: {check['message']}.\n"
