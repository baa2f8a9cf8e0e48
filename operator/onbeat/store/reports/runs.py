"""Runs as people see them: unfinished and finished ones in one shape, each with a phase and a reason."""

from typing import Literal

from onbeat.store.reports.reader import Reader, Row

Only = Literal["all", "dead", "unfinished"]

NEWEST = 2**63 - 1

LIVE = """
    select r.id, r.job, r.slot as "scheduledTime", case r.attempt when 0 then 'Pending' else 'Running' end as phase,
        w.reason, case w.reason
            when 'Stopping' then 'told to stop, and keeps its place until it has'
            when 'Items'
                then format('%%s of %%s items succeeded, %%s to go', r.items_succeeded, r.items_total, r.items_left)
            when 'Adoption' then 'its Kubernetes Job goes on, and waits for another executor to watch it'
            when 'Started'
                then format('attempt %%s on %%s', r.attempts_before + r.attempt, split_part(r.executor, '/', 1))
            when 'Backoff' then 'next attempt at ' || to_char(r.wait_until, 'YYYY-MM-DD"T"HH24:MI:SS"Z"')
            when 'ConcurrencyGroup' then 'waits for room in group ' || r.group_name
            when 'Executor' then format('waits for an executor of pool %%s', r.pool)
            when 'Parallelism' then 'waits for a place under forEach.parallelism'
            when 'Suspended' then 'waits for the job to be resumed'
            else format('waits for a place under the limit of %%s', j.concurrency_limit)
        end as message,
        1::bigint as count, false as "atLeast", null::timestamptz as "lastScheduledTime", r.attempt as attempts,
        false as dead, r.trigger, r.retry_of as "retryOf", r.parent, r.item, r.items_total as items,
        r.due_at as "dueTime", r.started_at as "startTime", null::timestamptz as "completionTime"
    from ({}) r
        left join lateral (select * from jobs j where j.namespace = %(ns)s and j.name = r.job limit 1) j on true,
        lateral (select case
            when r.stop is not null then 'Stopping'
            when r.state = 'Fanned' then 'Items'
            when r.state = 'Running' then case r.executor when '' then 'Adoption' else 'Started' end
            when r.state = 'Delayed' then 'Backoff'
            when r.state = 'Ready' then case r.group_name when '' then 'Executor' else 'ConcurrencyGroup' end
            when r.parent is not null then 'Parallelism'
            when r.trigger = 'Schedule' and j.suspended_until > clock() then 'Suspended'
            else 'ConcurrencyLimit'
        end) w (reason)
"""
FINISHED = """
    select h.id, h.job, h.slot as "scheduledTime", h.phase, h.reason, h.message, h.count, h.at_least as "atLeast",
        h.last_slot as "lastScheduledTime", h.attempt as attempts, h.dead, h.trigger, h.retry_of as "retryOf", h.parent,
        h.item, h.items_total as items, h.due_at as "dueTime", h.started_at as "startTime",
        h.finished_at as "completionTime"
    from ({}) h
"""

# `offset 0` keeps the planner from walking the whole namespace by id in search of one job's rows.
OF_NAMESPACE = "select * from {table} where namespace = %(ns)s and parent is null"
OF_JOB = "select * from {table} where namespace = %(ns)s and job = %(job)s and parent is null offset 0"
# A job that has further pages may have a long queue, such as a backfill's, and sorting all of it for each page would
# take quadratic time. Unfinished runs are then walked by id after all: `coalesce` hides the job's index.
OF_QUEUE = OF_NAMESPACE + " and coalesce(job, '') = %(job)s"
OF_PARENT = "select * from {table} where namespace = %(ns)s and parent = %(id)s offset 0"
BY_ID = "select * from {table} where namespace = %(ns)s and id = any (%(ids)s::bigint[])"
DEAD = """
    select h.* from jobs j, lateral (
        select * from history h where h.namespace = %(ns)s and h.job = j.name and h.parent is null and h.dead
        order by h.finished_at, h.id offset 0
    ) h where j.namespace = %(ns)s and j.dead > 0 and (%(job)s::text is null or j.name = %(job)s)
"""

ATTEMPTS = """
    with run as (
        select attempts_before, attempt, executor,
            case state when 'Fanned' then 'Succeeded' else 'Running' end as phase,
            case state when 'Fanned' then 'ItemsFound' else 'Started' end as reason, null as message, started_at,
            null::timestamptz as finished_at, null as result, output, state in ('Running', 'Fanned') as holds_attempt
        from runs where namespace = %(ns)s and id = %(id)s
        union all
        select attempts_before, attempt, executor, phase, reason, message, started_at, finished_at, result, output,
            executor is not null
        from history where namespace = %(ns)s and id = %(id)s
    )
    select (select attempts_before from run) + attempt as number, executor, phase, reason, message,
        started_at as "startTime", finished_at as "completionTime", result, output
    from (
        select attempt, executor, phase, reason, message, started_at, finished_at, result, output
        from attempts where namespace = %(ns)s and run = %(id)s
        union all
        select attempt, executor, phase, reason, message, started_at, finished_at, result, output
        from run where holds_attempt
    ) a where (select attempts_before from run) + attempt > %(after)s order by attempt limit %(limit)s
"""


class RunReports(Reader):
    async def runs(
        self, job: str | None = None, *, only: Only = "all", before: int | None = None, limit: int | None = None
    ) -> list[Row]:
        """Runs and records of slots, last made first. The next page comes `before` the last id of this one."""
        source = DEAD if only == "dead" else OF_JOB if job else OF_NAMESPACE
        query = _paged(source, "id < %(before)s order by id desc", only, live=OF_QUEUE if job and before else None)
        return await self._read(query, job=job, before=before or NEWEST, limit=limit)

    async def items(self, run: int, *, after: int = 0, limit: int | None = None) -> list[Row]:
        """The items of a run that fanned out, in their order. The next page comes `after` the last id of this one."""
        return await self._read(_paged(OF_PARENT, "id > %(after)s order by id"), id=run, after=after, limit=limit)

    async def find(self, ids: list[int]) -> list[Row]:
        """Those of the runs or items that the store still has."""
        return await self._read(_paged(BY_ID, "true order by id"), ids=ids, limit=len(ids))

    async def attempts(self, run: int, *, after: int = 0, limit: int | None = None) -> list[Row]:
        """Oldest first, with results and output. The next page comes `after` the last number of this one."""
        return await self._read(ATTEMPTS, id=run, after=after, limit=limit)


def _paged(source: str, order: str, only: Only = "all", *, live: str | None = None) -> str:
    """Both tables in one statement, so that a run which ends meanwhile is seen exactly once."""
    page = f"where {order} limit %(limit)s"
    unfinished = LIVE.format(f"select * from ({(live or source).format(table='runs')}) s {page}")
    finished = FINISHED.format(f"select * from ({source.format(table='history')}) s {page}")
    parts = {"all": [unfinished, finished], "dead": [finished], "unfinished": [unfinished]}[only]
    return f"select * from ({' union all '.join(parts)}) both_tables {page}"
