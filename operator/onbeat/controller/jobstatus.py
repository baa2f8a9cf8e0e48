"""A ScheduledJob's status."""

import contextlib
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice

from onbeat.controller.conditions import (
    SUPERSEDED,
    Cause,
    Findings,
    by_type,
    conditions,
    readiness,
    stamp,
    without_nulls,
)
from onbeat.controller.poolstatus import pool_obstacle
from onbeat.controller.tracked import Tracked, Verdict
from onbeat.controller.world import Namespace, World
from onbeat.kube.client import Object
from onbeat.resources.scheduledjob import After
from onbeat.schedule.duration import format_duration
from onbeat.schedule.instants import EPOCH, format_time
from onbeat.schedule.rule import FOREVER, Rule
from onbeat.schedule.upcoming import upcoming
from onbeat.schedule.words import describe
from onbeat.store.status import TOTALS, JobDetail, JobRow, RunRow

SELDOM = timedelta(minutes=5)
NO_KUBELET = "Kubernetes Jobs need a real cluster: under `onbeat dev` no kubelet starts their pods."


def job_status(world: World, job: Tracked, verdict: Verdict, detail: JobDetail | None) -> Object | None:
    """Without `detail`, what the status says of runs stays. None while the job's pool has not been looked at."""
    namespace, old, now = world.namespaces[job.seen.namespace], job.status, world.now()
    problem = world.store_problem or namespace.problem
    pool = namespace.pools.get(verdict.pool or "")
    if pool and not (problem or verdict.stalled) and pool.executors is None:
        return None

    status = old | {"schedule": verdict.schedule or old.get("schedule")}
    status["lastRunRequest"] = verdict.served or old.get("lastRunRequest")
    if detail:
        status |= _runs(detail, old)
    rule = verdict.their_rule or verdict.rule or (detail.rule if detail and verdict.stored else None)
    if rule or (detail is None and not problem and not verdict.stored):
        job.next_slot, job.seldom = _next_slot(rule, namespace, verdict, job.row, now)
        status["nextScheduleTime"] = stamp(job.next_slot)

    stalled = verdict.stalled
    if stalled and verdict.stored and not verdict.rule:
        stalled = stalled._replace(message=f"{stalled.message}. The last good spec stays in force")
    obstacle = problem or verdict.obstacle or _missing(world, namespace, verdict)
    findings = readiness(stalled, obstacle, _schedule(world, verdict, job, now))
    findings |= _last_run(status, detail, old)

    job.overdue_at = None
    if verdict.expect_within:
        success = status.get("lastSuccessfulTime")
        since = job.row.last_success_at if job.row and stamp(job.row.last_success_at) == success else None
        job.overdue_at = (since or datetime.fromisoformat(success or job.seen.created)) + verdict.expect_within
        findings["Overdue"] = _overdue(job.overdue_at <= now, success, verdict.expect_within)
    changes = (job.next_slot, job.overdue_at, verdict.suspended_until, verdict.compare_at)
    job.wake_at = min((time for time in changes if time and time > now), default=None)
    return without_nulls(status | conditions(findings, old, verdict.generation, now))


def is_behind(row: JobRow, status: Object) -> bool:
    """Whether the status knows of runs that the store does not, as after a restore."""
    told = _time(status.get("lastScheduleTime"))
    totals = zip(TOTALS[:4], row.totals, strict=False)
    return told > (row.last_run_slot or EPOCH) or any(status.get("totals", {}).get(p, 0) > n for p, n in totals)


def _time(text: str | None) -> datetime:
    return datetime.fromisoformat(text) if text else EPOCH


def _runs(detail: JobDetail, old: Object) -> Object:
    """Totals and the last times tell a restored store what has run, so they never move back."""
    row, totals = detail.row, old.get("totals", {})
    # To the microsecond: under a fixed delay a slot may fall between two seconds.
    last_slot = format_time(row.last_run_slot) if row.last_run_slot else None
    return {
        "lastScheduleTime": max(last_slot, old.get("lastScheduleTime"), key=_time),
        "lastSuccessfulTime": max(stamp(row.last_success_at), old.get("lastSuccessfulTime"), key=_time),
        "lastResult": row.last_phase or old.get("lastResult"),
        "activeRuns": row.active,
        "recentRuns": [_recent(run) for run in detail.recent if run.slot] or None,
        "totals": {phase: max(count, totals.get(phase, 0)) for phase, count in zip(TOTALS, row.totals, strict=True)},
    }


def _recent(run: RunRow) -> Object:
    return without_nulls(
        {
            "id": run.id,
            "scheduledTime": stamp(run.slot),
            "phase": run.phase,
            "reason": run.reason,
            "message": run.message,
            "count": run.slots if run.slots > 1 else None,
            "startTime": stamp(run.started_at),
            "completionTime": stamp(run.finished_at),
        }
    )


def _next_slot(
    rule: str | None, namespace: Namespace, verdict: Verdict, row: JobRow | None, now: datetime
) -> tuple[datetime | None, bool]:
    """Also whether slots are far apart."""
    slots: list[datetime] = []
    # Any rule but the object's own comes from the store, where the namespace can have written anything.
    with contextlib.suppress(*(() if rule and rule == verdict.rule else (Exception,))):
        coming = upcoming(
            Rule.from_json(rule or ""),
            now,
            calendars=namespace.calendars,
            suspended_until=verdict.suspended_until,
            runs_made=row.runs_made if row else 0,
            last_ended=row.last_ended if row else None,
        )
        slots = list(islice(coming, 2))
    if not slots:
        return None, False
    return slots[0], slots[-1] - (slots[0] if len(slots) > 1 else now) >= SELDOM


def _missing(world: World, namespace: Namespace, verdict: Verdict) -> Cause | None:
    for name in verdict.calendars:
        if name not in namespace.calendars:
            return Cause("CalendarNotFound", f"spec.excludeCalendars: there is no valid Calendar {name} yet")
    if verdict.group and verdict.group not in namespace.groups:
        return Cause("GroupNotFound", f"spec.concurrencyGroupName: there is no ConcurrencyGroup {verdict.group} yet")
    if pool := namespace.pools.get(verdict.pool or ""):
        cause = pool_obstacle(pool)
        return cause and cause._replace(message=f"the ExecutorPool {verdict.pool} has no leader: {cause.message}")
    if verdict.pool == "default" and world.settings.auto_create_pools:
        return namespace.no_default_pool or Cause("PoolStarting", "the ExecutorPool default is being made")
    return Cause("PoolNotFound", f"spec.executorPoolName: there is no ExecutorPool {verdict.pool} yet")


@lru_cache(maxsize=1024)
def _words(rule: str) -> str:
    return describe(Rule.from_json(rule))


def _schedule(world: World, verdict: Verdict, job: Tracked, now: datetime) -> Cause:
    if verdict.rule is None:
        return Cause("NotStored", "the spec is not in force")
    if verdict.superseded:
        return SUPERSEDED
    rule, words, until = Rule.from_json(verdict.rule), _words(verdict.rule), verdict.suspended_until
    on_request = all(text.strip().lower() == "@manual" for text in rule.schedules)
    left = rule.runs_left(job.row.runs_made if job.row else 0)
    awaits_run = rule.delay is not None and left and (rule.end or FOREVER) > now
    if until and until > now:
        reason = "Suspended"
        message = f"Suspended{'' if until >= FOREVER else f' until {stamp(until)}'}. Otherwise it runs {words}."
    elif job.next_slot or on_request or awaits_run:
        reason, message = "Scheduled", f"Runs {words}."
    elif left and not rule.end and (rule.calendars or rule.timeline.next(0) >= FOREVER.timestamp()):
        reason, message = "NeverFires", f"The schedule never fires: {words}."
    else:
        reason, message = "Ended", f"The schedule has ended: {words}."
    if verdict.after:
        follows = _follows(world.namespaces[job.seen.namespace], job, verdict.after)
        message = f"{message} It also runs {follows}" if rule.schedules or reason == "Suspended" else f"Runs {follows}"
    return Cause(reason, f"{message} {NO_KUBELET}" if verdict.makes_job and world.settings.no_kubelet else message)


def _follows(namespace: Namespace, job: Tracked, after: After) -> str:
    words = f"after each {' or '.join(after.outcomes)} run of {after.job_name or 'the jobs that its selector matches'}"
    if after.job_name is None:
        return f"{words}."
    namespace.followers.setdefault(after.job_name, set()).add(job.seen.name)
    return f"{words}." if after.job_name in namespace.jobs else f"{words}, but there is no such ScheduledJob here."


def _last_run(status: Object, detail: JobDetail | None, old: Object) -> Findings:
    phase, before = status.get("lastResult"), by_type(old).get("LastRunSucceeded")
    if phase == "Succeeded":
        return {"LastRunSucceeded": (True, Cause("Succeeded", "The last run succeeded."))}
    if detail and detail.last_reason:
        said = f": {detail.last_message}" if detail.last_message else "."
        return {"LastRunSucceeded": (False, Cause(str(phase), f"The last run is {phase} ({detail.last_reason}){said}"))}
    if before and before["reason"] == phase:
        return {"LastRunSucceeded": (False, Cause(before["reason"], before["message"]))}
    return {"LastRunSucceeded": (False, Cause(phase, f"The last run is {phase}."))} if phase else {}


def _overdue(overdue: bool, success: str | None, within: timedelta) -> tuple[bool, Cause]:
    expected = f"A success is expected within {format_duration(within)}"
    if not overdue:
        return False, Cause("InTime", f"{expected}.")
    return True, Cause(
        "NoRecentSuccess", f"{expected}, but there has been none{f' since {success}' if success else ''}."
    )
