"""Makes the pool `default` for the first job that needs it, and removes it a while after the last."""

from onbeat.controller.conditions import Cause
from onbeat.controller.world import Namespace, World
from onbeat.kube.client import Kube, KubeError, Object
from onbeat.kube.paths import EXECUTOR_POOLS
from onbeat.resources.kinds import EXECUTOR_POOL
from onbeat.resources.names import API_VERSION, GROUP

NAME = "default"
LABELS = {f"{GROUP}/automatic": "true"}
MANAGER = "onbeat"
LINGER = 600


class DefaultPool:
    def __init__(self, world: World, kube: Kube, namespace: Namespace) -> None:
        self._world, self._kube, self._namespace = world, kube, namespace
        self._unneeded_since: float | None = None

    async def tend(self, now: float) -> None:
        """Raises KubeError."""
        jobs, exists = self._namespace.jobs.values(), NAME in self._namespace.pools
        if not exists:
            self._unneeded_since = None
            if self._world.settings.auto_create_pools and any(job.pool == NAME for job in jobs):
                await self._make()
        elif any(job.pool == NAME or job.verdict is None for job in jobs):
            self._unneeded_since = None
        elif self._unneeded_since is None:
            self._unneeded_since = now
        elif now - self._unneeded_since >= LINGER:
            await self._remove()
            self._unneeded_since = now

    async def _make(self) -> None:
        pool = {"apiVersion": API_VERSION, "kind": EXECUTOR_POOL.name, "metadata": {"name": NAME, "labels": LABELS}}
        cause = None
        try:
            await self._kube.read(
                "POST", EXECUTOR_POOLS.path(self._namespace.name), pool, query={"fieldManager": MANAGER}
            )
        except KubeError as error:
            if error.status != 409:
                cause = Cause("PoolNotFound", f"the ExecutorPool {NAME} can't be made: {error}")
        if cause != self._namespace.no_default_pool:
            self._namespace.no_default_pool = cause
            self._world.review_pool(self._namespace, NAME)

    async def _remove(self) -> None:
        pool = await self._kube.get(path := EXECUTOR_POOLS.path(self._namespace.name, NAME))
        if pool and _is_untouched(pool["metadata"]):
            await self._kube.delete(path, preconditions={"resourceVersion": pool["metadata"]["resourceVersion"]})


def _is_untouched(metadata: Object) -> bool:
    managers = {each["manager"] for each in metadata.get("managedFields", ())}
    return (
        metadata["generation"] == 1 and managers == {MANAGER} and LABELS.items() <= metadata.get("labels", {}).items()
    )
