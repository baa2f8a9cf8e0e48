"""The operator's writes: copies of one cluster's jobs, calendars and groups."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from onbeat.resources.calendar import CalendarSpec
from onbeat.resources.group import ConcurrencyGroupSpec
from onbeat.resources.kinds import CALENDAR, CONCURRENCY_GROUP, KINDS, Kind
from onbeat.resources.scheduledjob import ScheduledJobSpec
from onbeat.schedule.rule import jitter_offset
from onbeat.store.link import Link, to_json
from onbeat.store.status import TOTALS

UNLIMITED = 2**31 - 1
# By the rows' versions and not their digests, which would hide an edit that was soon undone, and yet took the job over.
# `offset 0` keeps a lone cluster from reading its own holdings.
_MARKS = """
    sum(o.version)::bigint from onbeat.tenancies t, lateral (
        select o.kind, o.name, o.xmin::text::bigint as version from onbeat.holdings o
        where o.namespace = t.namespace and o.member = t.member offset 0
    ) o
    where t.member <> %s
"""


@dataclass(frozen=True)
class JobObject:
    """A ScheduledJob as the operator sees it."""

    name: str
    uid: str
    created: datetime
    spec: ScheduledJobSpec | None  # None after an invalid edit: the last good one stays
    suspended_until: datetime | None = None  # by `suspend` (for ever) or by the annotation
    labels: Mapping[str, str] = field(default_factory=dict)
    run_request: str | None = None  # the annotation's value, unless the status says that it has been served
    status: Mapping[str, Any] = field(default_factory=dict)  # tells a new or restored store what has already run


class InForce(NamedTuple):
    """Of a job that another member has changed since this one did. The namespace can have written anything in it."""

    rule: str
    suspended_until: datetime | None


@dataclass(frozen=True)
class Objects:
    """Every call can be repeated. The namespace must have been entered (see tenancy.py)."""

    link: Link
    member: str

    async def put_jobs(self, namespace: str, jobs: Sequence[JobObject]) -> dict[str, InForce | None]:
        """Gives those for which the store has a good spec, each with what supersedes this member's, if anything does.
        Firing in the namespace waits meanwhile, so keep a batch to a hundred or so."""
        objects = to_json([_job_object(namespace, job) for job in jobs])
        query = "select onbeat_routines.put_jobs(%s, %s, %s::jsonb)"
        stored = await self.link.value(query, [namespace, self.member, objects])
        return {name: instead and _in_force(**instead) for name, instead in stored.items()}

    async def put_shared(self, namespace: str, name: str, uid: str, spec: CalendarSpec | ConcurrencyGroupSpec) -> bool:
        """False if another member's spec supersedes it."""
        content: dict[str, object]
        if isinstance(spec, CalendarSpec):
            kind, content = CALENDAR, {"spec": to_json(spec.plain())}
        else:
            kind, content = CONCURRENCY_GROUP, {"run_limit": spec.limit}
            if spec.rate:
                content |= {"rate_runs": spec.rate.runs, "rate_per": _interval(spec.rate.per)}
        shared = to_json(content | {"name": name, "uid": uid, "digest": _digest(to_json(content))})
        query = "select onbeat_routines.put_shared(%s, %s, %s, %s::jsonb)"
        return bool(await self.link.value(query, [namespace, kind.name, self.member, shared]))

    async def drop(self, namespace: str, kind: Kind, names: Collection[str]) -> None:
        query = "select onbeat_routines.drop_objects(%s, %s, %s, %s)"
        await self.link.rows(query, [namespace, kind.name, self.member, list(names)])

    async def held(self, namespace: str) -> dict[tuple[Kind, str], str]:
        """The uid of each object that the store has from this member, by kind and name: the basis of a sweep."""
        query = "select kind, name, uid from onbeat.holdings where namespace = %s and member = %s"
        return {(KINDS[kind], name): uid for kind, name, uid in await self.link.rows(query, [namespace, self.member])}

    async def others_marks(self) -> dict[str, int]:
        """For each namespace in which other members have objects, a number that changes when one of those does."""
        return dict(await self.link.rows(f"select t.namespace, {_MARKS} group by 1".encode(), [self.member]))

    async def others_marks_in(self, namespace: str) -> dict[tuple[Kind, str], int]:
        """The same for each of a namespace's objects."""
        query = f"select o.kind, o.name, {_MARKS} and t.namespace = %s group by 1, 2"
        rows = await self.link.rows(query.encode(), [self.member, namespace])
        return {(KINDS[kind], name): mark for kind, name, mark in rows}

    async def holds(self) -> list[tuple[str, str, datetime]]:
        """The namespace, name and hold of each pool whose store may have been restored. Put the namespace's objects
        again, with their status, and then `lift` the hold."""
        return await self.link.rows(
            """
            select namespace, name, least(greatest(held_since, 'epoch'), '9000-01-01Z') from onbeat.pools
            where held_until > (select onbeat_routines.clock())
                and namespace in (select namespace from onbeat.tenancies where member = %s)
            """,
            [self.member],
        )

    async def prolong_holds(self, namespace: str, most: timedelta) -> None:
        """Keeps those that have not lapsed from doing so for a while, by `most` in all."""
        await self.link.rows(
            """
            update onbeat.pools
            set held_until = greatest(held_until, least(c.now, held_since + %s) + onbeat_routines.hold_time())
            from (select onbeat_routines.clock() as now) c where namespace = %s and held_until > c.now
            """,
            [most, namespace],
            timeout=3,
        )

    async def lift(self, namespace: str, pool: str, hold: datetime) -> None:
        await self.link.rows(
            """
            update onbeat.pools set held_until = null where namespace = %s and name = %s and held_since <= %s
            returning onbeat_routines.hint(namespace, 'due'), onbeat_routines.hint(namespace, 'work')
            """,
            [namespace, pool, hold],
            timeout=3,
        )

    async def tidy(self, namespace: str) -> None:
        """Removes what has outlived its use. Call it about once an hour."""
        await self.link.rows("select onbeat_routines.tidy_namespace(%s)", [namespace], timeout=60)


def _in_force(rule: str, suspended_until: float | None) -> InForce:
    return InForce(rule, None if suspended_until is None else datetime.fromtimestamp(suspended_until, UTC))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _interval(duration: timedelta | None) -> str | None:
    return None if duration is None else f"{duration.total_seconds():f} seconds"


def _job_object(namespace: str, job: JobObject) -> dict[str, object]:
    content: dict[str, object] = {"suspended_until": job.suspended_until}
    if job.spec:
        content |= _spec_content(namespace, job, job.spec)
    seen = {phase: job.status.get("totals", {}).get(phase, 0) for phase in TOTALS} | {
        "last_run_slot": job.status.get("lastScheduleTime"),
        "last_success_at": job.status.get("lastSuccessfulTime"),
    }
    return content | {
        "name": job.name,
        "uid": job.uid,
        "digest": _digest(to_json(content)),
        "labels": job.labels,
        "seen": seen if any(seen.values()) else None,
        "request": f"annotation:{_digest(job.run_request)}" if job.run_request else None,
    }


def _spec_content(namespace: str, job: JobObject, spec: ScheduledJobSpec) -> dict[str, object]:
    work = spec.work_json()
    deadline = spec.starting_deadline_seconds
    return {
        "spec": {
            "body": work,
            "for_each": spec.for_each is not None,
            "rerun": spec.recovery_policy == "Rerun",
            "recovery_timeout": _interval(spec.recovery_timeout),
            "timeout": _interval(spec.attempt_timeout),
        },
        "job": {
            "pool": spec.executor_pool_name,
            "spec": _digest(work),
            "makes_job": spec.makes_job,
            "parallelism": spec.for_each and spec.for_each.parallelism,
            "pass_result": spec.pass_result,
            "rule": spec.rule(job.created).to_json(),
            "jitter": _interval(jitter_offset(namespace, job.name, spec.jitter_bound)),
            "calendars": spec.exclude_calendars or [],
            "max_runs": spec.max_runs,
            "fixed_delay": spec.fixed_delay,
            "run_all": spec.misfire_policy == "RunAll",
            "deadline": deadline and _interval(timedelta(seconds=deadline)),
            "concurrency": spec.concurrency,
            "concurrency_limit": UNLIMITED if spec.concurrency == "Allow" else spec.concurrency_limit,
            "queue_limit": spec.queue_limit,
            "group_name": spec.concurrency_group_name or "",
            "priority": spec.priority,
            "history_limit": spec.run_history_limit,
        },
        "after": spec.after
        and {
            "upstream": spec.after.job_name or "",
            "selector": spec.after.selector and spec.after.selector.requirements(),
            "outcomes": spec.after.outcomes,
        },
    }
