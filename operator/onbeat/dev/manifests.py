"""Applying the user's manifests, and seeing what became of their jobs."""

import time
from collections.abc import Iterable
from pathlib import Path

from onbeat.dev.errors import DevError
from onbeat.dev.installation import Installation
from onbeat.kube.client import Object
from onbeat.resources.manifests import ManifestError, documents, manifest_files
from onbeat.web.cluster import condition, holds, is_observed

# Seconds to wait for a job, and for how long executors that are still starting, on a busy machine, may extend that.
PATIENCE = 20
SLOWEST_START = 90


def read(paths: Iterable[Path]) -> dict[Path, list[Object]]:
    """Each file's Kubernetes objects. Other YAML in a folder, such as a kustomization, is passed over."""
    paths = list(paths)
    files = {}
    for file in manifest_files(paths):
        try:
            found = documents(file.read_bytes())
        except ManifestError as error:
            raise DevError(f"{file} {error}") from None
        files[file] = [each for each in found if file in paths or "metadata" in each]
    if paths and not any(files.values()):
        raise DevError(f"There are no Kubernetes objects in {', '.join(map(str, paths))}")
    return files


def apply(installation: Installation, files: dict[Path, list[Object]]) -> str:
    """Returns kubectl's report."""
    report = ""
    for namespaces in (True, False):  # first, whichever file they are in
        for file, objects in files.items():
            if chosen := [each for each in objects if (each.get("kind") == "Namespace") == namespaces]:
                try:
                    report += installation.api_server.apply(*chosen)
                except DevError as error:
                    raise DevError(f"{file}: {error}") from None
    return report


def settle(installation: Installation) -> list[str]:
    """Waits a while for every job to be Ready or Stalled. Returns a line for each that is not Ready."""
    began = time.monotonic()
    deadline = began + PATIENCE
    while True:
        jobs = installation.api_server.get("scheduledjobs", "--all-namespaces")["items"]
        unready = [job for job in jobs if not (is_observed(job) and holds(job, "Ready"))]
        stalled = all(is_observed(job) and holds(job, "Stalled") for job in unready)
        executors = installation.executors()
        starting = not all(pod.status.ready for pod in executors)
        if starting:
            deadline = min(time.monotonic(), began + SLOWEST_START) + PATIENCE
        # Ready may be left from an earlier start, so it counts only with executors that run now.
        running = len(unready) == len(jobs) or (executors and not starting)
        if (stalled and running) or time.monotonic() > deadline:
            return [_complaint(job) for job in unready]
        time.sleep(0.5)


def _complaint(job: Object) -> str:
    reason = (is_observed(job) and condition(job, "Ready").get("message")) or "the operator has not handled it"
    return f"{job['metadata']['namespace']}/{job['metadata']['name']} is not Ready: {reason}"
