"""Reads YAML and JSON manifests the way kubectl does."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000
SUFFIXES = (".yaml", ".yml", ".json")

# Text to PyYAML, but not to kubectl's YAML library unless it is quoted.
_NOT_TEXT = {
    "bool": "[yYnN]",
    "int": "[-+]?0o[0-7]+",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?",  # 12e4567 overflows, and stays text
}

# The parser's own words don't say what to do about these.
_SLIPS = {
    rb"[:-] [*@]": "a value that starts with * or @ needs quotes",
    rb"^ *\t": "indent with spaces, not tabs",
    rb"^```": "remove the Markdown fence",
}
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?[\s[]*{\s*"')
_SURROGATE_PAIR = re.compile(rb"\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})", re.IGNORECASE)


class ManifestError(ValueError):
    """A file can't be read. The message names the cause, but not the file."""


class _Loader(yaml.CSafeLoader):
    """Keeps 2030-12-24 and 22:00 as text, where YAML 1.1 would make a date and the number 1320."""

    bool_values = yaml.CSafeLoader.bool_values | {"y": True, "n": False}
    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [
            (tag, re.compile(f"(?!.*:){pattern.pattern}", pattern.flags))
            for tag, pattern in resolvers
            if not tag.endswith((":timestamp", ":value"))
        ]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Refuses a key given twice, as a forgotten `---` would otherwise drop a whole job without a word."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"{key.value} is given twice; remove one, or put --- between two objects"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        super().flatten_mapping(node)
        # Keep only the winner of merged keys, or this node would look doubled when it is merged in its turn.
        node.value = list({pair[0].value if pair[0].id == "scalar" else pair[0]: pair for pair in node.value}.values())


for _tag, _pattern in _NOT_TEXT.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), "yYnN+-.0123456789")


def manifest_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Each path that is not a folder, and the manifests anywhere in each one that is, hidden folders apart."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for found in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in found.relative_to(path).parts)
            if found.suffix.lower() in SUFFIXES and found.is_file() and not hidden:
                yield found


def read(path: Path) -> list[dict[str, Any]]:
    """The objects in a file, or on standard input for `-`."""
    try:
        if str(path) == "-":
            return documents(sys.stdin.buffer.read(MAX_BYTES + 1))
        with path.open("rb") as file:
            return documents(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise ManifestError(f"can't be read: {error.strerror}") from None


def documents(data: bytes) -> list[dict[str, Any]]:
    """The objects in a file, with those in a List taken out of it."""
    if len(data) > MAX_BYTES:
        raise ManifestError(f"is larger than {MAX_BYTES // 2**20} MiB: split it")
    try:
        if _JSON_START.match(data):
            data = _SURROGATE_PAIR.sub(_joined, data)
        _check_size(data)
        return [each for document in yaml.load_all(data, _Loader) for each in _objects(document)]
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        line = b"".join(data.splitlines()[number : number + 1])
        fix = next((f"; {fix}" for pattern, fix in _SLIPS.items() if re.search(pattern, line)), "")
        if not fix and "\N{NO-BREAK SPACE}".encode() in data:  # The parser stumbles only on a later line.
            fix = "; the file has no-break spaces, as text from a web page may: replace them by plain ones"
        raise ManifestError(f"is not valid YAML: line {number + 1}: {error.problem}{fix}") from None
    except yaml.YAMLError as error:
        raise ManifestError(f"is not UTF-8 text: {str(error).splitlines()[0]}") from None
    except ManifestError:
        raise
    except (ValueError, LookupError, AttributeError) as error:
        raise ManifestError(f"has a value that does not fit its YAML type: {error}") from None


def _joined(found: re.Match[bytes]) -> bytes:
    """JSON escapes an emoji as two halves, which YAML refuses."""
    return json.loads(b'"%b"' % found[1]).encode() if found[1] else found[0]


def _check_size(data: bytes) -> None:
    """Deep nesting overflows the C loader's stack, and a few lines of aliases can stand for billions of values."""
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    total = aliased = 0
    for event in yaml.parse(data, _Loader):
        total += 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = MAX_ALIASED_VALUES + 1  # An alias within its own anchor has no end.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, began = opened.pop()
            sizes[anchor] = total - began
        elif isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 0)
            aliased += sizes.get(event.anchor, 0)
        if len(opened) > MAX_DEPTH:
            raise ManifestError(f"is nested more than {MAX_DEPTH} levels deep")
        if aliased > MAX_ALIASED_VALUES:
            raise ManifestError(f"has aliases that stand for more than {MAX_ALIASED_VALUES:,} values: use fewer")


def _objects(document: object) -> Iterator[dict[str, Any]]:
    if isinstance(document, list):
        for each in document:
            yield from _objects(each)
    elif isinstance(document, dict):
        if str(document.get("kind")).endswith("List") and "items" in document:
            yield from _objects(document["items"])
        else:
            yield document
