"""Takes attempts back from executors that are proved dead, or silent for too long."""

import logging
from collections.abc import Iterable, Iterator
from datetime import timedelta

from onbeat.executor.duty import Duty
from onbeat.executor.lease import Lease
from onbeat.executor.metrics import Metrics
from onbeat.kube.client import Kube, Object
from onbeat.kube.paths import PODS
from onbeat.resources.names import POOL_LABEL
from onbeat.store import leases
from onbeat.store.leading import Leading

log = logging.getLogger(__name__)


class Recovery(Duty):
    """Woken by a heartbeat that has suspects, and by proof of a death."""

    def __init__(self, store: Leading, lease: Lease, metrics: Metrics) -> None:
        super().__init__()
        self._store, self._lease, self._metrics = store, lease, metrics
        self._proved: set[str] = set()

    async def one_pass(self) -> None:
        if dead := set(self._proved):
            await leases.bury(self._store.link, self._store.me.namespace, dead)
            self._proved -= dead
            self._lease.wake()
        if (term := self._lease.term) and (
            count := await self._store.recover(term, timedelta(seconds=self._lease.watched))
        ):
            log.warning("took %d attempts from dead or silent executors", count)
            self._metrics.recoveries += count

    def proved_dead(self, executors: Iterable[str]) -> None:
        self._proved.update(executors)
        if self._proved:
            self.wake()

    async def watch_peers(self, kube: Kube) -> None:
        """Each executor leaves its id as its container's termination message, which the kubelet reports only once
        that very container has ended. So neither a clock nor a deleted Pod object can pass for proof."""
        path = PODS.path(self._store.me.namespace)
        async for change, found in kube.follow(path, {"labelSelector": POOL_LABEL}):
            for pod in found["items"] if change == "LISTED" else [found]:
                self.proved_dead(_ended(pod))


def _ended(pod: Object) -> Iterator[str]:
    for container in pod.get("status", {}).get("containerStatuses", ()):
        for state in ("state", "lastState"):
            message = container.get(state, {}).get("terminated", {}).get("message", "")
            # The runtime may put words of its own before the file's.
            yield from (word for word in message.split() if word.startswith(f"{pod['metadata']['name']}/"))
