"""A CronJob as a ScheduledJob that behaves the same."""

from collections.abc import Iterator
from difflib import get_close_matches

from onbeat.migration.outcome import Unconvertible, mapping, scheduled_job
from onbeat.migration.tidy import in_order, job_template_of, metadata_of
from onbeat.resources.base import Opaque
from onbeat.schedule.cron import Cron
from onbeat.schedule.parse import parse_schedule, split_zone
from onbeat.schedule.simple import Every

KEPT_AS_THEY_ARE = ("suspend", "startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit")
FIELDS = ("schedule", "timeZone", "concurrencyPolicy", "jobTemplate", *KEPT_AS_THEY_ARE)
SHARED_DEFAULTS = {"suspend": False, "successfulJobsHistoryLimit": 3, "failedJobsHistoryLimit": 1}
POLICIES: dict[str, Opaque] = {
    "Allow": {"concurrencyPolicy": "Allow"},
    # A CronJob's Forbid drops only the older slots: it starts the newest as soon as the Job in the way has ended.
    "Forbid": {"concurrencyPolicy": "Queue", "queueLimit": 1},
    "Replace": {"concurrencyPolicy": "Replace"},
}
START_TIMEOUT = "a Job with no container started after 15m now fails; raise startTimeout if pods may wait longer"
# The hours that a clock change skips or repeats somewhere.
CHANGING_HOURS = {23, 0, 1, 2, 3}


def from_cron_job(cron_job: Opaque, time_zone: str | None) -> tuple[Opaque, list[str]]:
    """The ScheduledJob and what still differs. `time_zone` is the controller manager's, if known."""
    given = {key: value for key, value in mapping(cron_job, "spec").items() if value is not None}
    _check(given)
    prefix_zone, schedule = split_zone(given["schedule"])
    zone = prefix_zone or given.get("timeZone") or time_zone
    spec = {
        "schedule": schedule,
        "timeZone": zone or "UTC",
        **POLICIES[given.get("concurrencyPolicy") or "Allow"],
        **{key: given[key] for key in KEPT_AS_THEY_ARE if given.get(key) not in (None, SHARED_DEFAULTS.get(key))},
        "jobTemplate": in_order(_with_job_defaults(job_template_of(given))),
    }
    job = scheduled_job(metadata_of(cron_job), spec)
    return job, list(_differences(cron_job, spec, zone_known=bool(zone)))


def _check(spec: Opaque) -> None:
    for key in spec:
        if key not in FIELDS:
            near = get_close_matches(str(key), FIELDS, 1) or FIELDS
            raise Unconvertible(f"spec.{key} is not a field of a CronJob: use {', '.join(near)}")
    for key in ("schedule", "jobTemplate"):
        if key not in spec:
            raise Unconvertible(f"spec.{key} is missing: if this is a patch, import the output of `kubectl kustomize`")
    if not isinstance(spec["schedule"], str):
        raise Unconvertible("spec.schedule must be a string: put it in quotes")
    schedule = split_zone(spec["schedule"])[1]
    if not schedule.startswith("@") and len(schedule.split()) != 5:
        raise Unconvertible(f"spec.schedule {schedule!r} does not have the 5 fields that a CronJob takes")
    if str(spec.get("concurrencyPolicy") or "Allow") not in POLICIES:
        raise Unconvertible(f"spec.concurrencyPolicy must be one of {', '.join(POLICIES)}")
    if spec.get("startingDeadlineSeconds") == 0:
        raise Unconvertible("with spec.startingDeadlineSeconds at 0 it never starts a Job: raise it or remove it")


def _with_job_defaults(template: Opaque) -> Opaque:
    """Kubernetes' defaults, where onbeat's are others."""
    job = mapping(template, "spec")
    if "backoffLimitPerIndex" not in job:
        job.setdefault("backoffLimit", 6)
    job.setdefault("podReplacementPolicy", "Failed" if "podFailurePolicy" in job else "TerminatingOrFailed")
    return template


def _differences(cron_job: Opaque, spec: Opaque, *, zone_known: bool) -> Iterator[str]:
    yield "Jobs have other names and a ScheduledJob as their owner, so alerts on kube_cronjob_* no longer see them"
    yield START_TIMEOUT
    schedule = parse_schedule(spec["schedule"], spec["timeZone"])
    if isinstance(schedule, Every):
        yield "@every counts from startTime or else from the ScheduledJob's creation, not from the last Job"
    elif not zone_known:
        yield "no timeZone was set, so UTC is assumed; if the controller manager runs in another, give --time-zone"
    # A zone with one fixed offset can give it without a date.
    if (
        isinstance(schedule, Cron)
        and not schedule.elapsed
        and schedule.zone.utcoffset(None) is None
        and CHANGING_HOURS.intersection(schedule.hours)
    ):
        yield "if a clock change skips or repeats its time of day, it runs once; a CronJob runs not at all, or twice"
    if spec["concurrencyPolicy"] == "Replace":
        yield "Replace waits until the old pods have stopped before it starts the new Job"
    metadata = mapping(cron_job, "metadata")
    if metadata.get("ownerReferences") or mapping(metadata, "labels").get("app.kubernetes.io/managed-by") == "Helm":
        yield "a chart or controller owns the CronJob, and its upgrades won't reach this copy; consider cronJobRef"
