"""The leader's calls. Each write is fenced by its term."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import orjson
from psycopg.rows import args_row

from onbeat.schedule.instants import EPOCH
from onbeat.schedule.plan import Owed, Plan
from onbeat.schedule.rule import Rule
from onbeat.store.leases import QUICK, Identity
from onbeat.store.link import Link, to_json


class Due(NamedTuple):
    """Jobs that are due and in the same situation."""

    names: list[str]
    revisions: list[int]
    rule: str
    cursor: datetime | None
    jitter: timedelta
    owed_json: str | None
    suspended_until: datetime | None
    last_ended: datetime | None
    runs_made: int
    room: int
    held: bool  # the store wakes them when that changes

    def owed(self) -> list[Owed]:
        return [
            Owed(
                Rule.from_json(each["rule"]),
                datetime.fromisoformat(each["until"]),
                each.get("suspended_until") and datetime.fromisoformat(each["suspended_until"]),
                each.get("skip"),
            )
            for each in orjson.loads(self.owed_json or "[]")
        ]


class Decision(NamedTuple):
    jobs: Due
    plan: Plan
    look_again: datetime | None


def encode(decisions: Sequence[Decision], at: datetime) -> str:
    """The decisions as `fire` takes them, so that they can be made ready ahead of time."""
    return to_json(
        [
            {
                "names": jobs.names,
                "revisions": jobs.revisions,
                "cursor": plan.cursor,
                "due_at": look_again,
                "last_slot": plan.last_slot,
                "keeps_owed": plan.cursor is not None and plan.cursor <= at,
                "slots": [slot.time for slot in plan.runs],
                "previous_slots": [slot.previous for slot in plan.runs],
                "next_slots": [slot.next for slot in plan.runs],
                "schedules": [slot.schedule for slot in plan.runs],
                "stretches": [stretch._asdict() for stretch in plan.stretches],
            }
            for jobs, plan, look_again in decisions
        ]
    )


@dataclass(frozen=True)
class Leading:
    link: Link
    me: Identity

    async def next_due(self, since: datetime | None) -> tuple[datetime, datetime | None, bool]:
        """The store's time, when a job is next due, and whether the pool is held. Overlooks what is before `since`."""
        query = "select * from onbeat_routines.next_due(%s, %s, coalesce(%s, timestamptz '-infinity'))"
        ((now, due, held),) = await self.link.rows(query, [self.me.namespace, self.me.pool, since], timeout=QUICK)
        return now, due, held

    async def due(self, since: datetime | None, until: datetime, most: int) -> list[Due]:
        query = "select * from onbeat_routines.due_jobs(%s, %s, coalesce(%s, timestamptz '-infinity'), %s, %s)"
        params = [self.me.namespace, self.me.pool, since, until, most]
        return await self.link.rows_as(args_row(Due), query, params, timeout=QUICK)

    async def calendars(self, names: Collection[str]) -> dict[str, str]:
        """The spec, as JSON, of each that exists."""
        query = "select name, spec from onbeat.calendars where namespace = %s and name = any (%s)"
        return dict(await self.link.rows(query, [self.me.namespace, list(names)], timeout=QUICK))

    async def fire(self, term: int, at: datetime, decisions: str, known: datetime | None = None) -> bool:
        """The store waits up to 0.1 s for `at`, and writes nothing before it. False if the term is over."""
        query = "select onbeat_routines.fire(%s, %s, %s, %s, %s, %s::json)"
        params = [self.me.namespace, self.me.pool, term, known, at, decisions]
        return bool(await self.link.value(query, params, timeout=QUICK))

    async def run_timers(self, term: int) -> float | None:
        """Ends the backoffs, deadlines and suspensions that are over. Gives the seconds until the next."""
        query = "select onbeat_routines.run_timers(%s, %s, %s)"
        wait: float | None = await self.link.value(query, [self.me.namespace, self.me.pool, term])
        return wait

    async def recover(self, term: int, watched: timedelta) -> int:
        query = "select onbeat_routines.recover(%s, %s, %s, %s, %s)"
        return int(await self.link.value(query, [self.me.namespace, self.me.pool, term, self.me.member, watched]))

    async def prune(self, term: int, start: str) -> str | None:
        """Prunes a batch, from the job `start` on. Gives the job from which to go on, or None at the end."""
        query = "select onbeat_routines.prune(%s, %s, %s, %s)"
        go_on: str | None = await self.link.value(query, [self.me.namespace, self.me.pool, term, start])
        return go_on

    async def backlog(self, since: datetime | None) -> int:
        """How many runs and items wait for an executor or a group."""
        query = """
            select count(*) from onbeat.runs where namespace = %(namespace)s and pool = %(pool)s and state = 'Ready'
                and turn is not null and (group_name > '' or (group_name = '' and turn >= %(since)s))
        """
        return int(await self.link.value(query, asdict(self.me) | {"since": since or EPOCH}))
