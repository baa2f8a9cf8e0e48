"""Keeps one namespace's pools deployed."""

import asyncio
import logging
import time

from onbeat.controller.causes import refused, trouble
from onbeat.controller.conditions import Cause
from onbeat.controller.defaultpool import DefaultPool
from onbeat.controller.keeper import Keeper
from onbeat.controller.owned import Owned, digest
from onbeat.controller.rollouts import Rollouts, is_rolled_out
from onbeat.controller.tracked import Sighting, Tracked, Verdict
from onbeat.controller.trials import is_refusal
from onbeat.controller.workload import CREDENTIALS_NOTE, NETWORK_POLICIES, object_name, overlay, workload
from onbeat.controller.world import Namespace, World
from onbeat.kube.client import Kube, KubeError, Object
from onbeat.kube.paths import DEPLOYMENTS, PODS
from onbeat.resources.names import GROUP, POOL_LABEL
from onbeat.resources.pool import ExecutorPoolSpec
from onbeat.resources.validation import Invalid, Problem

log = logging.getLogger(__name__)

# Digests of the two sources of a Deployment: the pool, and the operator's own version and settings.
POOL_NOTE = f"{GROUP}/pool-digest"
WHOLE_NOTE = f"{GROUP}/digest"
# Secrets and pods are not watched, so only a look finds a change in them.
LOOK_EVERY = 30
SHORTEST_LOOK = 2


class Pools:
    def __init__(self, world: World, kube: Kube, keeper: Keeper, rollouts: Rollouts, namespace: Namespace) -> None:
        self._world, self._kube, self._keeper, self._rollouts = world, kube, keeper, rollouts
        self._namespace = namespace
        self._default = DefaultPool(world, kube, namespace)
        self._owned: dict[str, Owned] = {}
        self._waiting = False  # for its turn in an upgrade

    async def run(self) -> None:
        namespace, settled_at = self._namespace, time.monotonic()
        await self._world.listed[self._world.settings.scope_of(namespace.name)].wait()
        while not namespace.forgotten:
            self._waiting = False
            settled = await self._tend()
            now = time.monotonic()
            if settled or self._waiting:
                settled_at = now
            pause = max(SHORTEST_LOOK, (now - settled_at) / 10) if self._waiting or not settled else LOOK_EVERY
            # Bounds the rate of a fight with another controller over the same objects.
            await asyncio.sleep(0.05)
            await namespace.to_deploy.sleep(min(pause, LOOK_EVERY))

    async def _tend(self) -> bool:
        """Whether all is as it should be."""
        namespace, settled = self._namespace, True
        for name in self._owned.keys() - namespace.pools.keys():
            del self._owned[name]
            self._rollouts.end((namespace.name, name))
        for pool in [None, *namespace.pools.values()]:
            try:
                if pool is None:
                    await self._default.tend(time.monotonic())
                elif namespace.executor_uri and not pool.dropped:
                    settled &= await self._tend_pool(pool, namespace.executor_uri)
            except Exception as error:
                settled, unexpected = False, not isinstance(error, KubeError)
                if unexpected or getattr(error, "status", None) != 409:
                    log.warning(
                        "cannot tend a pool: %s", error, extra={"namespace": namespace.name}, exc_info=unexpected
                    )
        return settled

    async def _tend_pool(self, pool: Tracked, uri: str) -> bool:
        seen = pool.seen
        owned = self._owned.setdefault(seen.name, Owned(self._kube, seen.namespace))
        deployment = await owned.get(DEPLOYMENTS, object_name(seen.name))
        stalled = obstacle = None
        try:
            deployment = await self._deploy(seen, uri, owned, deployment)
        except Invalid as invalid:
            stalled = Cause("InvalidSpec", str(invalid))
        except KubeError as error:
            if error.passing or error.status == 409:
                raise
            obstacle = refused(str(error))

        rolled_out = deployment is not None and is_rolled_out(deployment)
        if rolled_out or stalled or obstacle:
            self._rollouts.end(pool.key)
        cause, pods = None, 0
        if deployment:
            query = {"labelSelector": f"{POOL_LABEL}={seen.name}", "resourceVersion": "0"}
            listed = [] if rolled_out else (await self._kube.list(PODS.path(seen.namespace), query))["items"]
            cause, pods = trouble(deployment, listed), deployment.get("status", {}).get("replicas", 0)

        verdict = Verdict(seen.wish.generation, stalled, obstacle)
        if (verdict, cause, pods) != (pool.verdict, pool.trouble, pool.pods):
            self._world.review([pool])
            if not pool.led and (verdict, cause) != (pool.verdict, pool.trouble):
                self._world.review_pool(self._namespace, seen.name)
            pool.verdict, pool.trouble, pool.pods = verdict, cause, pods
        return rolled_out and not obstacle and (pool.led or not pods)

    async def _deploy(self, seen: Sighting, uri: str, owned: Owned, deployment: Object | None) -> Object | None:
        spec, name = seen.wish.parse(ExecutorPoolSpec), object_name(seen.name)
        fingerprint = self._keeper.credentials.sign(CREDENTIALS_NOTE, uri)[:16]
        objects = workload(self._world.settings, seen, spec, uri, fingerprint)
        notes = {POOL_NOTE: digest([seen.wish.spec, fingerprint]), WHOLE_NOTE: digest(objects[DEPLOYMENTS]["spec"])}
        objects[DEPLOYMENTS] = overlay(objects[DEPLOYMENTS], {"metadata": {"annotations": notes}})
        if NETWORK_POLICIES not in objects:
            await owned.remove(NETWORK_POLICIES, name)
        for resource, wanted in objects.items():
            try:
                if resource is not DEPLOYMENTS:
                    await owned.put(resource, wanted, await owned.get(resource, name))
                elif self._has_to_wait(seen, notes, deployment):
                    self._waiting = True
                else:
                    deployment = await owned.put(resource, wanted, deployment)
            except KubeError as error:
                if resource is DEPLOYMENTS and is_refusal(error):
                    message = str(error).replace("spec.template.", "spec.podTemplate.")
                    raise Invalid(Problem("spec.podTemplate", message)) from None
                raise
        return deployment

    def _has_to_wait(self, seen: Sighting, notes: dict[str, str], deployment: Object | None) -> bool:
        """Only an upgrade waits its turn. An edit of the pool or new credentials do not."""
        old = deployment["metadata"].get("annotations", {}) if deployment else {}
        upgrade = old.get(POOL_NOTE) == notes[POOL_NOTE] and old.get(WHOLE_NOTE) != notes[WHOLE_NOTE]
        return upgrade and not self._rollouts.may_start((seen.namespace, seen.name))
