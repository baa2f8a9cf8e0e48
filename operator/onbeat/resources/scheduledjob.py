"""The spec of a ScheduledJob: when it runs, and what happens when it is late or in the way."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from onbeat.resources.base import (
    Check,
    Duration,
    FieldError,
    Model,
    Name,
    Time,
    TimeZone,
    at_least,
    field,
    one_of,
    required,
)
from onbeat.resources.names import SUSPENDED_UNTIL
from onbeat.resources.work import WorkSpec
from onbeat.schedule.errors import ScheduleError
from onbeat.schedule.parse import parse_schedule
from onbeat.schedule.rule import FOREVER, Rule

ScheduleText = Annotated[str, Field(min_length=1, max_length=512)]


class LabelRequirement(Model):
    key: str = required("The label.", max_length=317)
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"] = required("How the label relates to the values.")
    values: list[str] | None = field("The values, for In and NotIn.", max_length=100)

    checks: ClassVar = (
        Check(
            "values",
            "In and NotIn need values; Exists and DoesNotExist take none",
            "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
            lambda self: (self.operator in ("In", "NotIn")) == bool(self.values),
        ),
    )


class Selector(Model):
    match_labels: dict[str, str] | None = field("Labels that a job must have.")
    match_expressions: list[LabelRequirement] | None = field("Conditions that its labels must meet.", max_length=32)

    def requirements(self) -> list[dict[str, object]]:
        labels = [{"key": key, "operator": "In", "values": [value]} for key, value in (self.match_labels or {}).items()]
        return [*labels, *(each.model_dump(exclude_none=True) for each in self.match_expressions or ())]


class After(Model):
    job_name: Name | None = field("The ScheduledJob to follow.")
    selector: Selector | None = field("The ScheduledJobs to follow, by label. An empty selector follows all.")
    outcomes: list[Literal["Succeeded", "Failed", "Missed"]] = field(
        "The ends that start a run. Failed includes Lost.", ["Succeeded"], min_length=1, max_length=3
    )

    checks: ClassVar = (one_of("job_name", "selector"),)


class ScheduledJobSpec(WorkSpec):
    schedule: ScheduleText | None = field(
        "Cron with 5 fields (Unix) or with 6 or 7 (Quartz, seconds first); @daily and the like; @every 90s; "
        "@at 2030-01-01T00:00:00Z; or @manual."
    )
    schedules: list[ScheduleText] | None = field(
        "Several schedules. Slots that coincide run once.", min_length=1, max_length=32
    )
    time_zone: TimeZone = field("The IANA time zone in which the schedule is read.", "UTC")
    start_time: Time | None = field("No slot lies before this. @every counts from it.")
    end_time: Time | None = field("No slot lies after this.")
    max_runs: int | None = field("The schedule ends after this many scheduled runs.", ge=1, le=2**31 - 1)
    fixed_delay: bool = field("A single @every counts from the end of the previous scheduled run.", False)
    jitter: Duration | None = field(
        "Each slot is due later by a fixed offset below this, hashed from namespace and name."
    )
    exclude_calendars: list[Name] | None = field("Calendars whose times are skipped.", max_length=16)
    suspend: bool = field("Slots pass as Skipped and pending runs wait. Requests still run.", False)
    after: After | None = field("Run once for each run of other jobs that ends in a given way.")

    misfire_policy: Literal["RunOnce", "Skip", "RunAll"] = field(
        "Of the slots found due, RunOnce runs the newest, Skip runs the newest only if under 60 s late, "
        "and RunAll runs each, oldest first. The rest are Missed.",
        "RunOnce",
    )
    starting_deadline_seconds: int | None = field(
        "A scheduled run not started this late is Missed. Replaces Skip's 60 s.", ge=1, le=2**31 - 1
    )
    concurrency_policy: Literal["Allow", "Forbid", "Queue", "Replace"] | None = field(
        "At concurrencyLimit, Forbid skips the slot, Queue waits, and Replace stops the oldest run. Allow has no "
        "limit. By default Forbid, or Queue under RunAll."
    )
    concurrency_limit: int = field("How many runs may be unfinished, across all executors.", 1, ge=1, le=100_000)
    queue_limit: int = field(
        "The most scheduled runs pending. Past it the oldest are Missed; RunAll waits instead.", 1000, ge=1, le=100_000
    )
    concurrency_group_name: Name | None = field("A ConcurrencyGroup to wait for.")
    priority: int = field("Of the runs that wait, those of higher priority start first.", 0, ge=-(10**9), le=10**9)

    expect_success_within: Duration | None = field("After this long without a success, the job is Overdue.")
    run_history_limit: int = field(
        "How many finished runs are kept, besides 1,000 dead letters. Totals are never pruned.", 200, ge=1, le=100_000
    )
    executor_pool_name: Name = field("The ExecutorPool that runs this job.", "default")

    checks: ClassVar = (
        *WorkSpec.checks,
        one_of("schedule", "schedules", optional=True),
        at_least("expect_success_within", "1s"),
        Check(
            "schedule",
            "is required unless schedules or after is set; use @manual for a job that runs only on request",
            "has(self.schedule) || has(self.schedules) || has(self.after)",
            lambda self: self.schedule is not None or self.schedules or self.after,
        ),
        Check(
            "fixedDelay",
            "needs a single schedule of the form @every 90s",
            "!self.fixedDelay || (has(self.schedule) ? self.schedule.matches('(?i)@every')"
            " : has(self.schedules) && size(self.schedules) == 1 && self.schedules[0].matches('(?i)@every'))",
            lambda self: not self.fixed_delay or ["@every" in text.lower() for text in self.all_schedules] == [True],
        ),
        Check(
            "endTime",
            "must be later than startTime",
            "!has(self.startTime) || !has(self.endTime) || self.endTime > self.startTime",
            lambda self: not (self.start_time and self.end_time) or self.end_time > self.start_time,
        ),
        Check(
            "concurrencyPolicy",
            "misfirePolicy RunAll drops no slot, but Forbid and Replace do: use Queue or Allow",
            "self.misfirePolicy != 'RunAll' || !has(self.concurrencyPolicy)"
            " || self.concurrencyPolicy in ['Queue', 'Allow']",
            lambda self: self.misfire_policy != "RunAll" or self.concurrency in ("Queue", "Allow"),
        ),
        Check(
            "passResult",
            "needs one run at a time: keep concurrencyLimit at 1, and use neither Allow nor forEach",
            "!self.passResult || (self.concurrencyLimit == 1 && !has(self.forEach)"
            " && (!has(self.concurrencyPolicy) || self.concurrencyPolicy != 'Allow'))",
            lambda self: (
                not self.pass_result
                or (self.concurrency_limit == 1 and self.concurrency != "Allow" and not self.for_each)
            ),
        ),
    )

    @model_validator(mode="after")
    def _readable_schedules(self) -> Self:
        for index, text in enumerate(self.all_schedules):
            try:
                parse_schedule(text, self.time_zone)
            except ScheduleError as error:
                raise FieldError(f"schedules[{index}]" if self.schedules else "schedule", str(error)) from None
        return self

    @property
    def all_schedules(self) -> tuple[str, ...]:
        return (self.schedule,) if self.schedule is not None else tuple(self.schedules or ())

    @property
    def concurrency(self) -> str:
        return self.concurrency_policy or ("Queue" if self.misfire_policy == "RunAll" else "Forbid")

    def rule(self, created: datetime) -> Rule:
        return Rule(
            schedules=self.all_schedules,
            time_zone=self.time_zone,
            created=created,
            start=self.start_time and self.start_time.astimezone(UTC),
            end=self.end_time and self.end_time.astimezone(UTC),
            max_runs=self.max_runs,
            fixed_delay=self.fixed_delay,
            calendars=tuple(self.exclude_calendars or ()),
            misfire=self.misfire_policy,
            deadline=self.starting_deadline_seconds,
        )

    @property
    def jitter_bound(self) -> timedelta:
        return self.jitter or timedelta(0)


def annotated_suspension(annotations: Mapping[str, str]) -> datetime | None:
    """Until when the annotation suspends the job. Raises ValueError for a value that can't be read."""
    text = annotations.get(SUSPENDED_UNTIL, "").strip()
    if not text:
        return None
    if text.lower() == "forever":
        return FOREVER
    try:
        until = datetime.fromisoformat(text.upper())
        if until.tzinfo:
            return min(until.astimezone(UTC), FOREVER)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{text!r} is not a time: write it like 2030-01-31T18:00:00Z, with a zone, or write forever")
