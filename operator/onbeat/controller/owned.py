"""Makes and repairs the objects that a pool owns."""

import hashlib
import json

from onbeat.controller.workload import ROLE_BINDINGS, overlay
from onbeat.controller.world import World
from onbeat.kube.client import Kube, KubeError, Object
from onbeat.kube.paths import DEPLOYMENTS, SECRETS, Resource
from onbeat.resources.names import POOL_LABEL

STRICT = {"fieldValidation": "Strict"}


def digest(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


async def follow_owned(world: World, kube: Kube, resource: Resource, scope: str) -> None:
    """Has a namespace's pools looked at whenever one of their objects changes."""
    async for change, changed in kube.follow(resource.path(scope), {"labelSelector": POOL_LABEL}, world.watches.failed):
        for namespace in world.within(scope if change == "LISTED" else changed["metadata"]["namespace"]):
            namespace.to_deploy.ring()


class Owned:
    """Whole objects are written, since an apply would leave in place what someone has added, such as a command."""

    def __init__(self, kube: Kube, namespace: str) -> None:
        self._kube, self._namespace = kube, namespace
        self._written: dict[Resource, str] = {}

    async def get(self, resource: Resource, name: str) -> Object | None:
        return await self._kube.get(resource.path(self._namespace, name))

    async def put(self, resource: Resource, wanted: Object, found: Object | None) -> Object:
        """Raises KubeError."""
        if found and self._written.get(resource) == _state(wanted, found):
            return found
        path = resource.path(self._namespace, wanted["metadata"]["name"])
        if found:
            try:
                found = await self._kube.request("PUT", path, _repaired(resource, wanted, found), query=STRICT)
            except KubeError as error:
                if error.status != 422 or resource not in (SECRETS, ROLE_BINDINGS):
                    raise
                await self._kube.delete(path)  # it differs in a field that can't be changed
                found = None
        if not found:
            found = await self._kube.request("POST", resource.path(self._namespace), wanted, query=STRICT)
        self._written[resource] = _state(wanted, found)
        return found

    async def remove(self, resource: Resource, name: str) -> None:
        if resource not in self._written:
            found = await self.get(resource, name)
            if found and POOL_LABEL in found["metadata"].get("labels", {}):
                await self._kube.delete(resource.path(self._namespace, name))
            self._written[resource] = ""


def _state(wanted: Object, found: Object) -> str:
    meta = found["metadata"]
    version = meta.get("generation", meta["resourceVersion"])
    return digest([wanted, meta["uid"], version, meta.get("labels"), meta.get("ownerReferences")])


def _repaired(resource: Resource, wanted: Object, found: Object) -> Object:
    """Others' labels and annotations stay: cloud identities and `kubectl rollout restart` work through them."""
    owners = {"ownerReferences": wanted["metadata"]["ownerReferences"]}
    repaired = found | wanted | {"metadata": overlay(found["metadata"], wanted["metadata"]) | owners}
    if resource is DEPLOYMENTS:
        notes = found["spec"]["template"]["metadata"].get("annotations", {})
        restarted = {name: value for name, value in notes.items() if name.lower().endswith("restartedat")}
        repaired["spec"] = overlay(wanted["spec"], {"template": {"metadata": {"annotations": restarted}}})
    return repaired
