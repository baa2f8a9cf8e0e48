"""What all commands print alike: `-o json|yaml`, and errors."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer


class Format(StrEnum):
    JSON = "json"
    YAML = "yaml"


Output = Annotated[
    Format | None, typer.Option("--output", "-o", case_sensitive=False, help="Print for a program, not for people.")
]


def emit(data: object, output: Format) -> None:
    """Print plain JSON data in the format asked for."""
    if output is Format.JSON:
        import orjson

        print(orjson.dumps(data, option=orjson.OPT_INDENT_2).decode())
    else:
        from onbeat.resources.writing import as_yaml

        print(as_yaml(data), end="")


def file_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else os.fsencode(path).decode(errors="replace")


def note(message: str) -> None:
    """Tell the person, without disturbing what a program reads from standard output."""
    print(message, file=sys.stderr)


def fail(message: str) -> NoReturn:
    note(f"error: {message}")
    raise typer.Exit(1)
