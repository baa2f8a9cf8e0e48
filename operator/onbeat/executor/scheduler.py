"""The leader's main duty: slots into runs."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from time import monotonic

import orjson

from onbeat.executor.duty import POLL, Duty, Horizon
from onbeat.executor.lease import Lease
from onbeat.schedule.calendar import Calendar
from onbeat.schedule.plan import Owed, Plan, plan
from onbeat.schedule.rule import Rule
from onbeat.store.leading import Decision, Due, Leading, encode

log = logging.getLogger(__name__)

LOOK_AHEAD = 0.4  # seconds before a slot at which it is planned, so that only the write is left when it comes
HEAD_START = 0.02  # seconds by which the write is sent early; the store waits out the rest on its own clock
MOST_JOBS = 20_000  # in one pass
MOST_RUNS = 1_000  # of one job in one pass
MOST_PLANNING = 1.0  # seconds in one pass; the jobs that are left over stay due
BATCH = 500  # jobs and runs in one write; the first can be claimed while the next are written
WAIT_FOR_ROOM = timedelta(milliseconds=250)
WAIT_AFTER_FAULT = timedelta(minutes=1)


class Scheduler(Duty):
    def __init__(self, store: Leading, lease: Lease, on_fired: Callable[[], None]) -> None:
        super().__init__()
        self._store, self._lease, self._on_fired = store, lease, on_fired
        self._horizon = Horizon()
        self._fired_at: datetime | None = None

    async def one_pass(self) -> float | None:
        term = self._lease.term
        if term is None:
            self._horizon, self._fired_at = Horizon(), None
            return None
        now, due, held = await self._store.next_due(self._horizon.since)
        self._horizon.clear(self._fired_at and min(self._fired_at, due or now, now))
        wait = POLL + LOOK_AHEAD if due is None or held else max((due - now).total_seconds(), 0)
        if due is None or wait > LOOK_AHEAD:
            self._lease.firing()
            return 0 if self._horizon.doubt() else min(wait - LOOK_AHEAD + 0.002, POLL)

        at, send_at = max(now, due), monotonic() + wait - HEAD_START
        decisions = await decide(self._store, await self._store.due(self._horizon.since, at, MOST_JOBS), at)
        batches = [encode(batch, at) for batch in _batches(decisions)]
        if (early := send_at - monotonic()) > 0:
            await asyncio.sleep(early)
        for batch in batches:
            if not await self._store.fire(term, at, batch, self._lease.known):
                self._lease.wake()
                return POLL / 10
            self._fired_at = at
            self._lease.firing()
            self._on_fired()
        return 0


async def decide(store: Leading, due: Sequence[Due], now: datetime) -> list[Decision]:
    decisions = []
    calendars: dict[str, str | None] = {}
    started = yielded = monotonic()
    for jobs in due:
        try:
            rule, owed = Rule.from_json(jobs.rule), jobs.owed()
            names = {*rule.calendars, *(name for each in owed for name in each.rule.calendars)}
            if unread := names.difference(calendars):
                calendars |= dict.fromkeys(unread) | await store.calendars(unread)
            found = {name: _calendar(spec) for name in names if (spec := calendars[name])}
            decisions.append(_decision(jobs, rule, owed, found, now))
        except (ValueError, TypeError, LookupError, ArithmeticError):
            log.exception("cannot plan the job's slots", extra={"job": jobs.names[0]})
            decisions.append(Decision(jobs, Plan((), (), jobs.cursor, None), now + WAIT_AFTER_FAULT))
        if monotonic() - yielded > 0.01:
            await asyncio.sleep(0)
            yielded = monotonic()
            if yielded - started > MOST_PLANNING:
                break
    return decisions


def _decision(jobs: Due, rule: Rule, owed: list[Owed], calendars: Mapping[str, Calendar], now: datetime) -> Decision:
    if jobs.held or jobs.cursor is None or any(name not in calendars for name in rule.calendars):
        return Decision(jobs, Plan((), (), jobs.cursor, None), None)
    planned = plan(
        rule,
        jobs.cursor,
        now,
        calendars=calendars,
        owed=owed,
        suspended_until=jobs.suspended_until,
        jitter=jobs.jitter,
        runs_made=jobs.runs_made,
        room=min(jobs.room, MOST_RUNS),
        last_ended=jobs.last_ended,
    )
    look_again = planned.cursor and planned.cursor + jobs.jitter
    if look_again and look_again <= now:
        look_again = now if planned.runs or planned.stretches else now + WAIT_FOR_ROOM
    return Decision(jobs, planned, look_again)


@lru_cache(maxsize=1024)
def _calendar(spec: str) -> Calendar:
    return Calendar.from_spec(orjson.loads(spec))


def _batches(decisions: Sequence[Decision]) -> Iterator[list[Decision]]:
    batch: list[Decision] = []
    room = BATCH
    for jobs, planned, look_again in decisions:
        weight = max(len(planned.runs) + 4 * len(planned.stretches), 1)
        start = 0
        while start < len(jobs.names):
            end = start + max(room // weight, 1)
            part = jobs
            if start or end < len(jobs.names):
                part = jobs._replace(names=jobs.names[start:end], revisions=jobs.revisions[start:end])
            batch.append(Decision(part, planned, look_again))
            start, room = end, room - weight * len(part.names)
            if room <= 0:
                yield batch
                batch, room = [], BATCH
    if batch:
        yield batch
