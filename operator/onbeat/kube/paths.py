"""Addresses on the API server."""

from typing import NamedTuple
from urllib.parse import quote

from onbeat.resources.names import API_VERSION


class Resource(NamedTuple):
    api_version: str
    plural: str

    def path(self, namespace: str | None = None, name: str | None = None, subresource: str | None = None) -> str:
        root = "apis" if "/" in self.api_version else "api"
        parts = [*(("namespaces", namespace) if namespace else ()), self.plural, name, subresource]
        return "/".join([f"/{root}/{self.api_version}", *(quote(part, safe="") for part in parts if part)])


def custom(plural: str) -> Resource:
    return Resource(API_VERSION, plural)


CONFIG_MAPS = Resource("v1", "configmaps")
CRON_JOBS = Resource("batch/v1", "cronjobs")
DEPLOYMENTS = Resource("apps/v1", "deployments")
EVENTS = Resource("v1", "events")
JOBS = Resource("batch/v1", "jobs")
NAMESPACES = Resource("v1", "namespaces")
PODS = Resource("v1", "pods")
SECRETS = Resource("v1", "secrets")
EXECUTOR_POOLS = custom("executorpools")
