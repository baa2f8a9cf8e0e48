"""Decides what the store is to be told about a ScheduledJob."""

import json
from dataclasses import replace
from datetime import datetime, timedelta

from onbeat.controller.conditions import Cause, by_type
from onbeat.controller.tracked import Sighting, Tracked, Verdict
from onbeat.controller.trials import Trials
from onbeat.controller.world import World
from onbeat.kube.client import KubeError, Object
from onbeat.resources.names import SUSPENDED_UNTIL
from onbeat.resources.scheduledjob import ScheduledJobSpec, annotated_suspension
from onbeat.resources.validation import Invalid, Problem, annotation_problems
from onbeat.schedule.duration import parse_duration
from onbeat.schedule.rule import FOREVER
from onbeat.store.objects import JobObject

UNCHECKED = "TemplateUnchecked"


async def judge(world: World, trials: Trials, job: Tracked) -> tuple[Verdict, JobObject]:
    seen, status = job.seen, job.status
    given, created = json.loads(seen.wish.spec), datetime.fromisoformat(seen.created)
    spec, obstacle = None, None
    problems: list[Problem] = []
    try:
        parsed = seen.wish.parse(ScheduledJobSpec)
        if parsed.job_template and not _passed_before(seen, job.verdict, status):
            await trials.check(seen.name, parsed.job_template)
        spec = parsed
    except Invalid as invalid:
        problems += invalid.problems
    except KubeError as error:
        obstacle = Cause(UNCHECKED, f"spec.jobTemplate takes effect once the API server has checked it: {error}")

    cron_job = given.get("cronJobRef", {}).get("name")
    if spec is None and job.verdict and job.verdict.cron_job:
        cron_job = job.verdict.cron_job  # that of the spec which goes on running
    if cron_job:
        world.namespaces[seen.namespace].borrowers.setdefault(cron_job, set()).add(seen.name)
        obstacle = obstacle or _cron_job_obstacle(world, seen.namespace, cron_job)

    annotations = {SUSPENDED_UNTIL: seen.wish.suspension}
    unreadable = annotation_problems(annotations)
    doubles = cron_job and not world.cron_jobs.get((seen.namespace, cron_job))
    until = FOREVER if given.get("suspend") or unreadable or doubles else annotated_suspension(annotations)
    problems += (replace(each, message=f"{each.message}. Until then the job is suspended") for each in unreadable)

    verdict = Verdict(
        seen.wish.generation,
        stalled=Cause("InvalidSpec", str(Invalid(*problems))) if problems else None,
        obstacle=obstacle,
        schedule=_schedule_column(given),
        cron_job=cron_job,
        suspended_until=until,
        expect_within=expected_within(given),
        served=job.verdict.served if job.verdict else status.get("lastRunRequest"),
    )
    if spec:
        verdict = replace(
            verdict,
            rule=spec.rule(created).to_json(),
            pool=spec.executor_pool_name,
            calendars=tuple(spec.exclude_calendars or ()),
            group=spec.concurrency_group_name,
            after=spec.after,
            makes_job=spec.makes_job,
        )
    return verdict, JobObject(seen.name, seen.uid, created, spec, until, json.loads(seen.wish.labels), status=status)


def expected_within(spec: Object) -> timedelta | None:
    """Read apart from the rest, so that an invalid edit does not silence Overdue."""
    try:
        return parse_duration(spec["expectSuccessWithin"])
    except (KeyError, ValueError):
        return None


def _passed_before(seen: Sighting, verdict: Verdict | None, status: Object) -> bool:
    """Each generation is tried once. Otherwise a restart would cost a dry run for every job."""
    if verdict:
        return verdict.generation == seen.wish.generation and verdict.rule is not None
    ready = by_type(status).get("Ready", {})
    return ready.get("observedGeneration") == seen.wish.generation and ready["status"] == "True"


def _cron_job_obstacle(world: World, namespace: str, name: str) -> Cause | None:
    suspended = world.cron_jobs.get((namespace, name))
    if suspended is None:
        return Cause("CronJobNotFound", f"spec.cronJobRef.name: there is no CronJob {name} in this namespace")
    if not suspended:
        fix = "set its spec.suspend to true. Until then slots are skipped here, so that none runs twice"
        return Cause("CronJobNotSuspended", f"the CronJob {name} still fires by itself: {fix}")
    return None


def _schedule_column(spec: Object) -> str:
    parts = [spec["schedule"]] if "schedule" in spec else list(spec.get("schedules", ()))
    if "after" in spec:
        parts.append(f"after {spec['after'].get('jobName', 'selector')}")
    return "; ".join(" ".join(part.split()) for part in parts)[:128]
