"""Everything that is generated from the models. `make crds` runs this at the root of the checkout."""

import json
from pathlib import Path

from onbeat.resources import crds
from onbeat.resources.kinds import KINDS
from onbeat.resources.names import VERSION
from onbeat.resources.reference import reference
from onbeat.resources.schemas import json_schema


def generated() -> dict[str, str]:
    """Each file's text, by its path in the checkout."""
    files = {"docs/reference.md": reference()}
    for name, text in crds.files().items():
        files[f"crds/{name}"] = files[f"charts/onbeat/files/crds/{name}"] = text
    for kind in KINDS.values():
        schema = json.dumps(json_schema(kind), indent=2, ensure_ascii=False)
        files[f"schemas/{kind.name.lower()}_{VERSION}.json"] = f"{schema}\n"
    return files


if __name__ == "__main__":
    for path, content in generated().items():
        Path(path).write_text(content, encoding="utf-8")
