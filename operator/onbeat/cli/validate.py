"""`onbeat validate`: the operator's own checks, on files."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from onbeat.cli.output import Output, emit, file_name, note


class Finding(NamedTuple):
    file: str
    object: str
    field: str
    message: str

    def __str__(self) -> str:
        return ": ".join(part for part in self if part)


def validate(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")],
    output: Output = None,
) -> None:
    """Check manifests offline. Kinds that are not onbeat's are passed over."""
    ours, findings = check(paths)
    if output:
        emit([finding._asdict() for finding in findings], output)
    elif findings:
        print(*findings, sep="\n")
    elif ours:
        print(f"{len(ours)} {'object is' if len(ours) == 1 else 'objects are'} valid")
    else:
        note("no onbeat objects found")
    raise typer.Exit(1 if findings else 0)


def check(paths: list[Path]) -> tuple[list[dict[str, Any]], list[Finding]]:
    """onbeat's objects in these files and folders, and what is wrong with them."""
    from onbeat.resources import manifests, validation

    ours, findings = [], []
    for path in manifests.manifest_files(paths):
        file = file_name(path)
        try:
            documents = manifests.read(path)
        except manifests.ManifestError as error:
            findings.append(Finding(file, "", "", str(error)))
            continue
        for document in filter(validation.is_ours, documents):
            ours.append(document)
            metadata = document.get("metadata")
            name = f"{document.get('kind')}/{metadata.get('name', '') if isinstance(metadata, dict) else ''}"
            findings += [Finding(file, name, each.field, each.message) for each in validation.problems(document)]
    return ours, findings
