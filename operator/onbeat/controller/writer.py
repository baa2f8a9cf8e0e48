"""The one exit through which status is written."""

import asyncio
import json
import logging
import time

from onbeat.controller.agenda import Urgency
from onbeat.controller.conditions import SUPERSEDED, Cause, by_type, conditions, readiness
from onbeat.controller.events import Events
from onbeat.controller.jobstatus import is_behind, job_status
from onbeat.controller.judging import expected_within
from onbeat.controller.keeper import Keeper
from onbeat.controller.poolstatus import pool_status
from onbeat.controller.tracked import Sighting, Tracked, Verdict
from onbeat.controller.world import World
from onbeat.kube.client import JSON_PATCH, Kube, KubeError, Object
from onbeat.kube.paths import custom
from onbeat.resources.kinds import EXECUTOR_POOL, SCHEDULED_JOB
from onbeat.store.errors import StoreError
from onbeat.store.status import JobDetail, Key, Reader

log = logging.getLogger(__name__)

WRITES_A_SECOND = 300
BATCH = 30


class Writer:
    def __init__(self, world: World, kube: Kube, keeper: Keeper, events: Events) -> None:
        self._world, self._kube, self._keeper, self._events = world, kube, keeper, events

    async def run(self) -> None:
        agenda = self._world.agenda
        while True:
            began = time.monotonic()
            if not (batch := agenda.take(BATCH)):
                await agenda.alarm.sleep(0.05 if agenda else None)
                continue
            details = await self._details(batch)
            written = await asyncio.gather(*(self._refresh(tracked, details) for tracked in batch))
            await asyncio.sleep(began + sum(written) / WRITES_A_SECOND - time.monotonic())

    async def _details(self, batch: list[Tracked]) -> dict[Key, JobDetail] | None:
        jobs = [each for each in batch if each.seen.kind is SCHEDULED_JOB and each.verdict and each.verdict.stored]
        if jobs and self._keeper.up.is_set():
            try:
                return await Reader(self._keeper.reads).details([job.key for job in jobs])
            except StoreError as error:
                log.warning("cannot read the jobs' runs: %s", error)
        if not self._world.store_problem:
            self._world.review(jobs, Urgency.NEWS)
        return None

    async def _refresh(self, tracked: Tracked, details: dict[Key, JobDetail] | None) -> bool:
        """Whether it made a request."""
        try:
            old, status = tracked.status, None if tracked.dropped else self._status(tracked, details)
            if status is None:
                return False
            tracked.ready = by_type(status)["Ready"]["status"] == "True"
            if status == old:
                return False
            await self._write(tracked, status)
            self._events.tell(tracked, old, status)
        except KubeError as error:
            if error.status not in (404, 409):
                log.warning("cannot write the status of %s %s/%s: %s", tracked.seen.kind.name, *tracked.key, error)
            self._world.agenda.add(tracked, Urgency.READINESS if error.status == 409 else Urgency.ROUTINE)
        except Exception:
            log.exception("cannot work out the status of %s %s/%s", tracked.seen.kind.name, *tracked.key)
        return True

    def _status(self, tracked: Tracked, details: dict[Key, JobDetail] | None) -> Object | None:
        world, seen = self._world, tracked.seen
        namespace = world.namespaces[seen.namespace]
        problem, verdict = world.store_problem or namespace.problem, tracked.verdict
        if verdict is None or verdict.generation != seen.wish.generation:
            if not problem:
                return None  # its verdict will put it on the agenda again
            verdict = Verdict(seen.wish.generation, expect_within=expected_within(json.loads(seen.wish.spec)))
        if seen.kind is EXECUTOR_POOL:
            return pool_status(world, tracked, verdict)
        if seen.kind is not SCHEDULED_JOB:
            stored = SUPERSEDED if verdict.superseded else Cause("Stored", "It is in force.")
            return conditions(
                readiness(verdict.stalled, problem, stored), tracked.status, verdict.generation, world.now()
            )

        if verdict.compare_at and verdict.compare_at <= world.now():
            namespace.copy(seen.kind, seen.name)
        detail = details.get(tracked.key) if details else None
        if detail and not is_behind(detail.row, tracked.status):
            tracked.row = detail.row
            return job_status(world, tracked, verdict, detail)
        if details is not None and verdict.stored:
            namespace.copy(seen.kind, seen.name)  # the store has to be told what has run
            world.agenda.add(tracked, Urgency.ROUTINE)
        return job_status(world, tracked, verdict, None)

    async def _write(self, tracked: Tracked, status: Object) -> None:
        seen = tracked.seen
        # The version guards against a newer status, and against another object of the same name.
        patch = [
            {"op": "replace", "path": "/metadata/resourceVersion", "value": str(seen.version)},
            {"op": "add", "path": "/status", "value": status},
        ]
        path = custom(seen.kind.plural).path(*tracked.key, "status")
        reply = json.loads(await self._kube.read("PATCH", path, patch, content_type=JSON_PATCH))
        written = Sighting.of(seen.kind, reply)
        if written.version > tracked.seen.version and written.wish == tracked.seen.wish:
            tracked.seen = written
