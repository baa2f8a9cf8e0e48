"""Jobs that are Stalled, not Ready or Overdue. Only their status says so, not the store."""

import asyncio
import contextlib
import time
from collections import defaultdict

from onbeat.kube.client import KubeError, Object
from onbeat.web.cluster import SCHEDULED_JOBS, Cluster, condition, holds

# The pause after each listing, as a multiple of the time that it took, so that a large namespace is listed seldom.
REST = 20
NAMED = 5


def troubles(job: Object) -> dict[str, str]:
    """What is wrong with a ScheduledJob, each with its message."""
    found = {kind: condition(job, kind)["message"] for kind in ("Stalled", "Overdue") if holds(job, kind)}
    if not holds(job, "Ready") and "Stalled" not in found:
        return {"Not Ready": condition(job, "Ready").get("message", "the operator has not handled it")} | found
    return found


class Survey:
    """The troubles of a namespace's jobs as last listed. No page waits for a listing, and none is made unasked."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._found: dict[str, dict[str, str]] = {}
        self._asked = asyncio.Event()

    def of(self, job: str) -> dict[str, str]:
        return self._found.get(job, {})

    def summary(self) -> list[Object]:
        """Each trouble with the number of its jobs, and the first of their names."""
        self._asked.set()
        names = defaultdict(list)
        for name, its in self._found.items():
            for trouble in its:
                names[trouble].append(name)
        return [{"trouble": trouble, "count": len(its), "jobs": its[:NAMED]} for trouble, its in sorted(names.items())]

    async def run(self) -> None:
        while await self._asked.wait():
            began = time.monotonic()
            with contextlib.suppress(KubeError):  # the executors are then out of reach too, which the page shows
                self._found = await self._list()
            await asyncio.sleep(min(REST * (time.monotonic() - began), 60))
            self._asked.clear()

    async def _list(self) -> dict[str, dict[str, str]]:
        return {job["metadata"]["name"]: troubles(job) for job in await self._cluster.objects(SCHEDULED_JOBS)}
