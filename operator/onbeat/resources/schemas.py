"""Generates JSON Schemas, for editors and kubeconform, from the CRDs."""

from onbeat.resources.base import DURATION_PATTERN
from onbeat.resources.crds import GENERATED, Schema, definition
from onbeat.resources.kinds import Kind
from onbeat.resources.names import API_VERSION


def json_schema(kind: Kind) -> Schema:
    root = _plain(definition(kind)["spec"]["versions"][0]["schema"]["openAPIV3Schema"])
    fields = root["properties"]
    fields["apiVersion"]["const"], fields["kind"]["const"] = API_VERSION, kind.name
    del fields["metadata"]["additionalProperties"]
    root["required"] = ["apiVersion", "kind", "metadata", *root.get("required", ())]
    return {"$schema": "http://json-schema.org/draft-07/schema#", "$comment": GENERATED, "title": kind.name} | root


def _plain(node: Schema) -> Schema:
    """Without Kubernetes' extensions, and closed, so that an editor marks a misspelled field."""
    plain = {key: value for key, value in node.items() if not key.startswith("x-kubernetes-")}
    if node.get("x-kubernetes-int-or-string"):
        plain["type"] = ["string", "integer"]
    if is_duration(node):
        plain["pattern"] = DURATION_PATTERN
    for key in ("items", "additionalProperties"):
        if key in node:
            plain[key] = _plain(node[key])
    if "properties" in node:
        plain["properties"] = {name: _plain(part) for name, part in node["properties"].items()}
        plain["additionalProperties"] = False
    return plain


def is_duration(node: Schema) -> bool:
    checks = node.get("x-kubernetes-validations", ())
    return node.get("type") == "string" and any(DURATION_PATTERN in check["rule"] for check in checks)
