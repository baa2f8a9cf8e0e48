"""Generates the CRDs from the models."""

from typing import Any

from onbeat.resources.base import Model
from onbeat.resources.kinds import KINDS, Kind
from onbeat.resources.names import GROUP, VERSION
from onbeat.resources.writing import as_yaml

Schema = dict[str, Any]

GENERATED = "Generated from operator/onbeat/resources by `make crds`."


def _structural(node: Schema, models: dict[str, Schema]) -> Schema:
    """Kubernetes takes no references and no unions, and prunes whatever a schema does not describe."""
    node = dict(node)
    if "anyOf" in node:
        (only,) = (option for option in node.pop("anyOf") if option.get("type") != "null")
        node = only | node
    if "$ref" in node:
        node = models[node.pop("$ref").rsplit("/", 1)[1]] | node
    node = {key: value for key, value in node.items() if key != "title" and value is not None}
    if "properties" in node:
        node["properties"] = {name: _structural(part, models) for name, part in node["properties"].items()}
    if "items" in node:
        node["items"] = _structural(node["items"], models)
    open_ended = node.pop("additionalProperties", False)
    if isinstance(open_ended, dict):
        node["additionalProperties"] = _structural(open_ended, models)
    elif open_ended or not node.keys() & {"type", "x-kubernetes-int-or-string"}:
        node["x-kubernetes-preserve-unknown-fields"] = True
    return node


def schema_of(model: type[Model]) -> Schema:
    schema = model.model_json_schema()
    return _structural(schema, schema.pop("$defs", {}))


def definition(kind: Kind) -> Schema:
    spec = schema_of(kind.spec) | {"description": "What is wanted."}
    status = schema_of(kind.status) | {"description": "What the operator last saw."}
    all_optional = not kind.spec.checks
    columns = [*kind.columns, ("Age", "date", ".metadata.creationTimestamp")]
    message = {"name": "Message", "type": "string", "jsonPath": '.status.conditions[?(@.type=="Ready")].message'}
    root = {
        "description": kind.description,
        "type": "object",
        **({} if all_optional else {"required": ["spec"]}),
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object", "properties": {"name": {"type": "string", "maxLength": kind.longest_name}}},
            "spec": spec | ({"default": {}} if all_optional else {}),
            "status": status | {"default": {"observedGeneration": -1}},
        },
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}} | kind.subresources,
        "additionalPrinterColumns": [
            *({"name": name, "type": of, "jsonPath": path} for name, of, path in columns),
            message | {"priority": 1},
        ],
        "schema": {"openAPIV3Schema": root},
    }
    names = {"kind": kind.name, "plural": kind.plural, "singular": kind.name.lower(), "categories": ["onbeat"]}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{kind.plural}.{GROUP}",
            # Deleting a CRD deletes every object of its kind, so no uninstall or prune may do it.
            "annotations": {
                "helm.sh/resource-policy": "keep",
                "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
                "kustomize.toolkit.fluxcd.io/prune": "disabled",
            },
        },
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": names | ({"shortNames": list(kind.short_names)} if kind.short_names else {}),
            "versions": [version],
        },
    }


def definitions() -> list[Schema]:
    return [definition(kind) for kind in KINDS.values()]


def files() -> dict[str, str]:
    """The text of each CRD's file, by file name."""
    return {f"{crd['spec']['names']['plural']}.yaml": f"# {GENERATED}\n{as_yaml(crd)}" for crd in definitions()}
