"""Polls the store for what runs and executors have done, and puts the objects concerned on the agenda."""

import asyncio
import logging
import time
from datetime import UTC, datetime, timedelta

from onbeat.controller.agenda import Urgency
from onbeat.controller.conditions import by_type
from onbeat.controller.keeper import Keeper
from onbeat.controller.tracked import Tracked
from onbeat.controller.world import World
from onbeat.resources.kinds import EXECUTOR_POOL, SCHEDULED_JOB
from onbeat.store.errors import StoreError
from onbeat.store.status import ExecutorRow, JobRow, Key, Reader

log = logging.getLogger(__name__)

POLL = 0.5
# A transaction stamps its rows some time before it commits.
OVERLAP = timedelta(seconds=3)
READ_ALL_EVERY = 60
# Longer than a lease and a takeover, so that a change of leader does not rewrite every job's status twice.
LEADER_GRACE = 10
CROWD = 100  # jobs that seldom run, and have fired together
CROWD_FIRST = 3  # seconds, at most
JOBS_A_SECOND = 400  # about what an API server on two cores makes


class Observer:
    def __init__(self, world: World, keeper: Keeper) -> None:
        self._world, self._keeper = world, keeper
        self._crowded_until = 0.0

    async def follow_jobs(self) -> None:
        since, read_all_at, epoch = None, 0.0, 0
        while await self._keeper.up.wait():
            began, reader = time.monotonic(), Reader(self._keeper.reads)
            if began >= read_all_at or epoch != self._keeper.epoch:
                since, read_all_at, epoch = None, began + READ_ALL_EVERY, self._keeper.epoch
            try:
                now = await reader.now()
                self._world.clock_offset = now - datetime.now(UTC)
                self._note_jobs(await reader.changed_jobs(since))
                since = now - OVERLAP
            except StoreError as error:
                log.warning("cannot read the jobs: %s", error)
            # However many jobs change, polling takes a tenth of the time at most.
            await asyncio.sleep(min(max(POLL, 9 * (time.monotonic() - began)), 10))

    async def follow_pools(self) -> None:
        while await self._keeper.up.wait():
            pools = self._world.every(EXECUTOR_POOL)
            try:
                found = await Reader(self._keeper.reads).executors([pool.key for pool in pools])
            except StoreError as error:
                log.warning("cannot read the pools: %s", error)
            else:
                for pool in pools:
                    if not pool.dropped:
                        self._note_executors(pool, found[pool.key])
            starting = any(pool.pods and not pool.led for pool in pools)
            await asyncio.sleep(0.1 + len(pools) / 200 if starting else POLL)

    async def follow_time(self) -> None:
        """Needs neither the store nor an executor, so that a job becomes Overdue whatever is down."""
        while True:
            now = self._world.now()
            for job in self._world.every(SCHEDULED_JOB):
                if job.wake_at and job.wake_at <= now:
                    passed_slot = job.wake_at == job.next_slot
                    self._world.agenda.add(job, Urgency.ROUTINE if passed_slot else Urgency.NEWS)
                    job.wake_at = job.overdue_at if job.overdue_at and job.overdue_at > now else None
            await asyncio.sleep(POLL)

    def _note_jobs(self, rows: dict[Key, JobRow]) -> None:
        changed, fired = [], 0
        for key, row in rows.items():
            if (job := self._world.find(SCHEDULED_JOB, *key)) and row != job.row:
                changed.append((job, _urgency(job, row)))
                fired += bool(job.seldom and job.row and row.last_run_slot != job.row.last_run_slot)
                job.row = row

        def review() -> None:
            for job, urgency in changed:
                self._world.agenda.add(job, urgency)

        # A crowd of runs gets the API server first: their statuses would cost it as much as their Kubernetes Jobs.
        if fired >= CROWD:
            self._crowded_until = time.monotonic() + min(fired / JOBS_A_SECOND, CROWD_FIRST)
        asyncio.get_running_loop().call_later(max(self._crowded_until - time.monotonic(), 0), review)

    def _note_executors(self, pool: Tracked, executors: list[ExecutorRow]) -> None:
        now, first = time.monotonic(), pool.executors is None
        was_ready = first and by_type(pool.status).get("Ready", {}).get("status") == "True"
        if was_ready or any(each.leads for each in [*executors, *(pool.executors or ())]):
            pool.led_at = now
        if executors != pool.executors:
            pool.executors = executors
            self._world.agenda.add(pool, Urgency.READINESS)
        if (led := now - pool.led_at < LEADER_GRACE) != pool.led or first:
            pool.led = led
            namespace = self._world.namespaces[pool.seen.namespace]
            self._world.review_pool(namespace, pool.seen.name)
            namespace.to_deploy.ring()


def _urgency(job: Tracked, row: JobRow) -> Urgency:
    # Status is what tells a restored store what has run, and a job that seldom runs has most to lose from a repeat.
    if job.seldom or job.row is None or job.row.last_phase != row.last_phase:
        return Urgency.NEWS
    ends_overdue = job.overdue_at and row.last_success_at and row.last_success_at > job.overdue_at
    return Urgency.NEWS if ends_overdue else Urgency.ROUTINE
