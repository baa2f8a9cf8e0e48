"""The part of a ScheduledJob's spec that an executor needs in order to make an attempt."""

from collections import Counter
from datetime import timedelta
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema, field_validator

from onbeat.resources.actions import CronJobRef, Exec, Http, Python, Sql, SqlQuery
from onbeat.resources.base import Check, Duration, FieldError, Model, Opaque, at_least, field, one_of, required

ACTIONS = ("job_template", "cron_job_ref", "http", "sql", "exec", "python")
MAX_ITEMS = 10_000
MAX_ITEM_LENGTH = 1024
HTTP_TIMEOUT = timedelta(minutes=1)

Item = Annotated[
    str,
    Field(max_length=MAX_ITEM_LENGTH),
    BeforeValidator(lambda item: str(item) if type(item) is int else item),
    WithJsonSchema({"x-kubernetes-int-or-string": True, "maxLength": MAX_ITEM_LENGTH}),
]


class Retry(Model):
    max_attempts: int = field("How many attempts may fail before the run does.", 1, ge=1, le=1000)
    backoff: Duration = field("The wait after the first failure. It doubles after each, and is randomised.", "10s")
    max_backoff: Duration = field("The longest wait. It caps the first too, so raise it with a long backoff.", "10m")


class ItemsFrom(Model):
    sql: SqlQuery = required(f"A query with one column. Each distinct value is an item, up to {MAX_ITEMS:,}.")


class ForEach(Model):
    items: list[Item] | None = field("The items.", max_length=MAX_ITEMS)
    count: int | None = field("Makes the items 0, 1, … up to one less than this.", ge=0, le=MAX_ITEMS)
    items_from: ItemsFrom | None = field("Where to find the items, once a run.")
    parallelism: int = field("How many items of a run may be under way at once.", 1, ge=1, le=MAX_ITEMS)

    checks: ClassVar = (one_of("items", "count", "items_from"),)

    @field_validator("items")
    @classmethod
    def _distinct(cls, items: list[str] | None) -> list[str] | None:
        for item, times in Counter(items).most_common(1):
            if times > 1:
                raise ValueError(f"{item!r} is listed {times} times, and would share one idempotency key: list it once")
        return items


class WorkSpec(Model):
    job_template: Opaque | None = field(
        "Action: a Kubernetes Job, written as in a CronJob. Here backoffLimit defaults to 0."
    )
    cron_job_ref: CronJobRef | None = field(
        "Action: a Kubernetes Job from the template of a suspended CronJob. Here too backoffLimit defaults to 0."
    )
    http: Http | None = field("Action: an HTTP request, sent by the executor.")
    sql: Sql | None = field("Action: a statement on your Postgres database.")
    exec: Exec | None = field("Action: a program in the pool's image.")
    python: Python | None = field("Action: a Python function in the pool's image.")

    retry: Retry = field("What follows a failed attempt.", {})
    timeout: Duration | None = field("How long an attempt may take. By default 1m for http, else no limit.")
    start_timeout: Duration = field("How long a Kubernetes Job may take to start its first container.", "15m")
    recovery_policy: Literal["Fail", "Rerun"] = field(
        "For an attempt that its executor's death or drain cut short: Fail ends the run as Lost, Rerun tries again, "
        "until the third loss. Losses don't count against retry.",
        "Fail",
    )
    recovery_timeout: Duration = field(
        "How long a silent executor keeps an attempt whose timeout does not end sooner.", "5m"
    )
    for_each: ForEach | None = field("Does the action once for each item. The run fails if an item does.")
    pass_result: bool = field("Give the last successful result to the next run, as ONBEAT_PREVIOUS_RESULT.", False)
    capture_output: bool = field("Keep the last 16 KiB of each attempt's output, with Secrets masked.", True)
    successful_jobs_history_limit: int = field("How many Kubernetes Jobs that succeeded are kept.", 3, ge=0)
    failed_jobs_history_limit: int = field("How many Kubernetes Jobs that failed are kept.", 1, ge=0)

    checks: ClassVar[tuple[Check, ...]] = (
        one_of(*ACTIONS),
        at_least("timeout", "1ms"),
        at_least("start_timeout", "1s"),
        at_least("recovery_timeout", "5s"),
    )

    @field_validator("job_template")
    @classmethod
    def _has_containers(cls, template: Opaque | None) -> Opaque | None:
        """The API server's dry run judges the rest."""
        part: Any = template
        for key in ("spec", "template", "spec", "containers"):
            part = part.get(key) if isinstance(part, dict) else None
        if template is not None and not (isinstance(part, list) and part and all(isinstance(c, dict) for c in part)):
            raise FieldError("spec.template.spec.containers", "is required: list the containers here, as in a CronJob")
        return template

    @property
    def action(self) -> str:
        """The name of the one action field that is set."""
        return next(name for name in ACTIONS if getattr(self, name) is not None)

    @property
    def makes_job(self) -> bool:
        return self.job_template is not None or self.cron_job_ref is not None

    @property
    def attempt_timeout(self) -> timedelta | None:
        return self.timeout or (HTTP_TIMEOUT if self.http else None)

    def work_json(self) -> str:
        """These fields alone. Jobs that do the same work give the same text."""
        return self.model_dump_json(include=set(WorkSpec.model_fields), exclude_none=True)
