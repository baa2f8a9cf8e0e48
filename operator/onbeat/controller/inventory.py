"""Keeps the world's objects equal to the cluster's: by watches, and by LISTs, which alone reveal a missed delete."""

import asyncio
import json
import logging
from collections import defaultdict
from collections.abc import Mapping

from onbeat.controller.pacing import Alarm, backoff
from onbeat.controller.tracked import Sighting
from onbeat.controller.watching import watch
from onbeat.controller.world import World
from onbeat.kube.client import Kube, KubeError, Object
from onbeat.kube.paths import CRON_JOBS, custom
from onbeat.resources.kinds import KINDS, SCHEDULED_JOB, Kind

log = logging.getLogger(__name__)

PAGE = 250


class Inventory:
    def __init__(self, world: World, kube: Kube, watchers: Mapping[str, Kube]) -> None:
        self._world, self._kube, self._watchers = world, kube, watchers
        self._listings = {
            (kind, scope): Listing(world, kube, kind, scope) for kind in KINDS.values() for scope in world.listed
        }
        self._cron_jobs_listed: dict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._stopped = False

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for scope in self._world.listed:
                    tasks.create_task(self._follow_cron_jobs(scope))
                    tasks.create_task(self._announce(scope))
                for listing in self._listings.values():
                    tasks.create_task(listing.run())
                await watch(self._kube, self._world.settings.watch_namespaces, self._deliver, self._world.watches)
        finally:
            self._stopped = True

    def _deliver(self, seen: Sighting, relisted: bool) -> None:
        if not self._stopped:
            self._listings[seen.kind, self._world.settings.scope_of(seen.namespace)].watched(seen, relisted)

    async def _announce(self, scope: str) -> None:
        await self._cron_jobs_listed[scope].wait()
        for kind in KINDS.values():
            await self._listings[kind, scope].complete.wait()
        self._world.listed[scope].set()

    async def _follow_cron_jobs(self, scope: str) -> None:
        def suspended(cron_jobs: list[Object]) -> dict[tuple[str, str], bool | None]:
            return {(c["metadata"]["namespace"], c["metadata"]["name"]): c["spec"]["suspend"] for c in cron_jobs}

        async for change, changed in self._watchers[scope].follow(
            CRON_JOBS.path(scope), on_error=self._world.watches.failed
        ):
            if change == "LISTED":
                known = (key for key in self._world.cron_jobs if scope in ("", key[0]))
                states = dict.fromkeys(known) | suspended(changed.pop("items"))
            else:
                states = dict.fromkeys(suspended([changed])) if change == "DELETED" else suspended([changed])
            for key, state in states.items():
                self._note_cron_job(key, state)
            self._cron_jobs_listed[scope].set()

    def _note_cron_job(self, key: tuple[str, str], suspended: bool | None) -> None:
        before = self._world.cron_jobs.pop(key, None)
        if suspended is not None:
            self._world.cron_jobs[key] = suspended
        if suspended != before and (namespace := self._world.namespaces.get(key[0])):
            for name in namespace.borrowers.pop(key[1], ()):
                namespace.copy(SCHEDULED_JOB, name, edit=True)


class Listing:
    """One kind in one scope. LISTs and the watch overtake each other, so resource versions decide between them."""

    def __init__(self, world: World, kube: Kube, kind: Kind, scope: str) -> None:
        self._world, self._kube, self._kind, self._scope = world, kube, kind, scope
        self.complete = asyncio.Event()
        self._version = 0  # of the last complete LIST
        self._meanwhile: dict[tuple[str, str], int] | None = None  # what the watch reported during a LIST
        self._relisted = Alarm()

    def watched(self, seen: Sighting, relisted: bool) -> None:
        if relisted:
            self._relisted.ring()
        if self._meanwhile is not None:
            self._meanwhile[seen.namespace, seen.name] = seen.version
        known = self._world.find(seen.kind, seen.namespace, seen.name)
        if seen.version > max(self._version, known.seen.version if known else 0):
            self._world.see(seen)

    async def run(self) -> None:
        failures = 0
        while True:
            try:
                count = await self._list()
            except KubeError as error:
                if not failures:
                    log.warning("cannot list %s: %s", self._kind.plural, error)
                self._world.watches.failed(error)
                failures += 1
                await asyncio.sleep(backoff(failures, 5))
                continue
            failures = 0
            self.complete.set()
            # kopf does not say that it has listed again if it found nothing, so a small kind is also listed often.
            await asyncio.sleep(1 + count / 500)
            await self._relisted.sleep(min(30 + count / 10, 600))

    async def _list(self) -> int:
        meanwhile: dict[tuple[str, str], int] = {}
        self._meanwhile, present, token = meanwhile, set(), ""
        try:
            while True:
                query: dict[str, str | int] = {"limit": PAGE, "continue": token}
                page = json.loads(
                    await self._kube.read("GET", custom(self._kind.plural).path(self._scope), query=query)
                )
                version = int(page["metadata"]["resourceVersion"])
                for item in page["items"]:
                    seen = Sighting.of(self._kind, item)
                    present.add(key := (seen.namespace, seen.name))
                    known = self._world.find(self._kind, *key)
                    if max(meanwhile.get(key, 0), known.seen.version if known else 0) <= version:
                        self._world.see(seen)
                if not (token := page["metadata"].get("continue")):
                    break
        finally:
            self._meanwhile = None
        self._version = version
        for tracked in self._world.every(self._kind, self._scope):
            if tracked.key not in present and tracked.seen.version <= version:
                self._world.drop(tracked)
        return len(present)
