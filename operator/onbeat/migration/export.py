"""A ScheduledJob as a CronJob, as far as one can say it."""

import json
import re
from collections.abc import Iterator
from datetime import datetime

from onbeat.migration.cronjob import SHARED_DEFAULTS
from onbeat.migration.outcome import Unconvertible
from onbeat.migration.tidy import in_order, job_template_of, metadata_of
from onbeat.resources.base import Opaque
from onbeat.resources.names import SUSPENDED_UNTIL
from onbeat.resources.scheduledjob import ScheduledJobSpec, annotated_suspension
from onbeat.resources.validation import Invalid, parse_spec, problems
from onbeat.schedule.cron import Cron
from onbeat.schedule.parse import MACROS, parse_schedule, split_zone
from onbeat.schedule.plan import SKIP_GRACE
from onbeat.schedule.simple import Every

LONGEST_NAME = 52
# Fields that a CronJob has, or that are weighed one by one below. Any other is named when it is not at its default.
_HANDLED = {
    *("schedule", "schedules", "time_zone", "job_template", "suspend", "starting_deadline_seconds", "misfire_policy"),
    *("concurrency_policy", "queue_limit", "successful_jobs_history_limit", "failed_jobs_history_limit"),
}
_DEFAULTS = {"schedule": "@manual", "exec": {"command": ["true"]}}


def to_cron_jobs(job: Opaque, now: datetime) -> tuple[list[Opaque], list[str]]:
    """One CronJob for each schedule, and what they can't say."""
    if found := problems(job):
        raise Invalid(*found)
    spec = parse_spec(ScheduledJobSpec, job["spec"])
    if spec.cron_job_ref:
        raise Unconvertible(f"its CronJob {spec.cron_job_ref.name} is still there: resume that one")
    if not spec.job_template:
        raise Unconvertible(f"a CronJob has no {spec.action} action: rewrite it as a jobTemplate")
    if not spec.all_schedules:
        raise Unconvertible("a CronJob can't follow other jobs: give it a schedule")

    metadata = metadata_of(job)
    until = annotated_suspension(metadata.get("annotations", {}))
    metadata.get("annotations", {}).pop(SUSPENDED_UNTIL, None)
    paused = bool(until and until > now)
    ended = bool(spec.end_time and spec.end_time < now)
    shared = _shared_spec(spec, job["spec"], suspend=spec.suspend or paused or ended)
    cron_jobs = []
    for number, text in enumerate(spec.all_schedules, 1):
        name = metadata["name"] + (f"-{number}" if len(spec.all_schedules) > 1 else "")
        if len(name) > LONGEST_NAME:
            raise Unconvertible(f"a CronJob's name has {LONGEST_NAME} characters at most: shorten {name}")
        when = {"schedule": _schedule(text, spec.time_zone), "timeZone": split_zone(text)[0] or spec.time_zone}
        own = {key: value for key, value in metadata.items() if value} | {"name": name}
        cron_jobs.append({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": own, "spec": when | shared})
    differences = list(_differences(spec))
    if paused or ended:
        differences.append(f"the CronJob is suspended, because of {SUSPENDED_UNTIL if paused else 'endTime'}")
    return cron_jobs, differences


def _shared_spec(spec: ScheduledJobSpec, given: Opaque, *, suspend: bool) -> Opaque:
    template = job_template_of(given)
    job = template["spec"]
    if "backoffLimitPerIndex" not in job:
        job.setdefault("backoffLimit", 0)
    job.setdefault("podReplacementPolicy", "Failed")
    job["template"]["spec"].setdefault("restartPolicy", "Never")
    skip_after = SKIP_GRACE if spec.misfire_policy == "Skip" else None
    fields = {
        "concurrencyPolicy": "Forbid" if spec.concurrency == "Queue" else spec.concurrency,
        "suspend": suspend,
        "startingDeadlineSeconds": spec.starting_deadline_seconds or skip_after,
        "successfulJobsHistoryLimit": spec.successful_jobs_history_limit,
        "failedJobsHistoryLimit": spec.failed_jobs_history_limit,
        "jobTemplate": in_order(template),
    }
    return {key: value for key, value in fields.items() if value != SHARED_DEFAULTS.get(key)}


def _schedule(text: str, time_zone: str) -> str:
    """The same slots, in the cron that Kubernetes reads."""
    schedule, plain = parse_schedule(text, time_zone), split_zone(text)[1]
    if isinstance(schedule, Every) or plain.lower() in MACROS:
        return plain.lower()
    if not isinstance(schedule, Cron):
        raise Unconvertible(f"a CronJob has no {plain.split()[0]}: use a plain Job")
    days = schedule.days
    special = days.nth or any(day.from_end or day.weekday for day in days.month_days or ())
    if schedule.seconds != (0,) or days.years or special:
        raise Unconvertible(f"a CronJob can't say {plain!r}: it has no seconds, years, L, W or #")
    words = plain.split()
    written = words if len(words) == 5 else [*words[1:5], words[5] if days.weekdays is None else ""]
    month_days = None if days.month_days is None else tuple(day.number for day in days.month_days)
    values = (schedule.minutes, schedule.hours, month_days, days.months, days.weekdays)
    fields = [_field(word, numbers) for word, numbers in zip(written, values, strict=True)]
    if days.weekdays and re.search("[7Ll]", fields[4]):  # Kubernetes has no 7 for Sunday, and no L for Saturday
        fields[4] = _field("", days.weekdays)
    return " ".join(fields)


def _field(word: str, numbers: tuple[int, ...] | None) -> str:
    """As written if Kubernetes surely reads that, else as a list: it takes no range that wraps round."""
    if numbers is None:
        return "*"
    ranges = re.findall(r"(\w+)-(\w+)", word)
    ascending = all(first.isdigit() and last.isdigit() and int(first) <= int(last) for first, last in ranges)
    if word and not re.search(r"(^|,)/", word) and (ascending or word.upper() == "MON-FRI"):
        return word
    return ",".join(map(str, numbers))


def _differences(spec: ScheduledJobSpec) -> Iterator[str]:
    plain = ScheduledJobSpec.model_validate(_DEFAULTS)
    for name, field in ScheduledJobSpec.model_fields.items():
        if name not in _HANDLED and getattr(spec, name) not in (None, getattr(plain, name)):
            yield f"a CronJob has no {field.alias}, so it is dropped"
    if len(spec.all_schedules) > 1:
        yield "each schedule is a CronJob of its own: slots that coincide run twice, and runs may overlap"
    if spec.misfire_policy == "RunAll":
        yield "a CronJob has no RunAll: after an outage it runs only the newest slot"
    if spec.concurrency == "Forbid":
        yield "a CronJob's Forbid does not skip the newest slot, but starts it when the Job in the way has ended"
    if spec.concurrency == "Queue" and spec.queue_limit > 1:
        yield "a CronJob has no Queue: under Forbid only the newest slot waits"
    if "ONBEAT_" in json.dumps(spec.job_template):
        yield "the template uses ONBEAT_ variables, which a CronJob does not set"
    yield "a CronJob keeps no record of slots that it missed, and a clock change may skip or double one"
