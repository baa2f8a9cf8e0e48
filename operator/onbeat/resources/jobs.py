"""The Kubernetes Job that an attempt makes from a `jobTemplate`."""

import copy
from collections.abc import Mapping
from typing import Any

from onbeat.resources.base import Opaque
from onbeat.resources.names import API_VERSION, GROUP

JOB_LABEL = f"{GROUP}/job"
RUN_LABEL = f"{GROUP}/run"
ATTEMPT_LABEL = f"{GROUP}/attempt"  # on pods: the name of their Job
RECORDED_ANNOTATION = f"{GROUP}/recorded"
TTL_ANNOTATION = f"{GROUP}/ttl-seconds-after-finished"

# An Indexed Job's pods have the hostname NAME-INDEX, which may be 63 characters long at most.
LONGEST_NAME = 63 - len("-99999")


def job_name(job: str, idempotency_key: str, attempt: int) -> str:
    """The same on every executor, so that the API server refuses a second Job for one attempt."""
    suffix = f"-{idempotency_key[:12]}-{attempt}"
    return job.replace(".", "-")[: LONGEST_NAME - len(suffix)].rstrip("-") + suffix


def job_manifest(template: Opaque, *, name: str, job: str, owner_uid: str | None, values: Mapping[str, str]) -> Opaque:
    """`values` are the attempt's ONBEAT_ values. Raises ValueError if a part of the template has the wrong shape."""
    manifest: Opaque = copy.deepcopy(template) | {"apiVersion": "batch/v1", "kind": "Job"}
    labels = {JOB_LABEL: job, RUN_LABEL: values.get("ONBEAT_RUN_ID", "0")}

    # As a CronJob does, take only these from the template's metadata.
    given = _part(manifest, "metadata", dict)
    annotations = _part(given, "annotations", dict)
    manifest["metadata"] = {"name": name, "labels": _part(given, "labels", dict) | labels, "annotations": annotations}
    if owner_uid:
        # Without blockOwnerDeletion, for which some clusters demand the right to update the owner's finalizers.
        owner = {"apiVersion": API_VERSION, "kind": "ScheduledJob", "name": job, "uid": owner_uid, "controller": True}
        manifest["metadata"]["ownerReferences"] = [owner]

    spec = _part(manifest, "spec", dict)
    if spec.get("backoffLimitPerIndex") is None:
        _default(spec, "backoffLimit", 0)
    _default(spec, "podReplacementPolicy", "Failed")
    # Held back until the result is stored, or Kubernetes could delete the Job before anyone saw how it ended.
    if (ttl := spec.pop("ttlSecondsAfterFinished", None)) is not None:
        annotations[TTL_ANNOTATION] = str(ttl)

    pod = _part(spec, "template", dict)
    _part(_part(pod, "metadata", dict), "labels", dict).update(labels | {ATTEMPT_LABEL: name})
    pod_spec = _part(pod, "spec", dict)
    _default(pod_spec, "restartPolicy", "Never")
    for container in _part(pod_spec, "initContainers", list) + _part(pod_spec, "containers", list):
        own = _part(container, "env", list)
        taken = [variable.get("name") for variable in own if isinstance(variable, dict)]
        # First, so that the container's own variables can refer to them. Kubernetes reads $$ as a plain $.
        own[:0] = [{"name": key, "value": text.replace("$", "$$")} for key, text in values.items() if key not in taken]
    return manifest


def trial_manifest(template: Opaque, job: str) -> Opaque:
    """A Job for the API server to judge in a dry run. Raises ValueError like `job_manifest`."""
    name = job_name(job, "0" * 12, 1)
    manifest = job_manifest(template, name=name, job=job, owner_uid=None, values={})
    # Put back what the real Job leaves out, so that it is judged too.
    manifest["metadata"] = (template.get("metadata") or {}) | manifest["metadata"]
    for key in ("namespace", "resourceVersion", "uid"):
        manifest["metadata"].pop(key, None)
    manifest["spec"]["ttlSecondsAfterFinished"] = (template.get("spec") or {}).get("ttlSecondsAfterFinished")
    return manifest


def _part(parent: object, key: str, kind: type) -> Any:
    if not isinstance(parent, dict):
        raise ValueError(f"{parent!r} must be a mapping")
    _default(parent, key, kind())
    if not isinstance(parent[key], kind):
        raise ValueError(f"{key} must be a {'list' if kind is list else 'mapping'}")
    return parent[key]


def _default(parent: Opaque, key: str, value: object) -> None:
    if parent.get(key) is None:
        parent[key] = value
