"""One of the users' objects, and what the operator has found out about it."""

import json
import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from onbeat.controller.conditions import Cause
from onbeat.kube.client import Object
from onbeat.resources.kinds import Kind
from onbeat.resources.names import RUN_REQUESTED, SUSPENDED_UNTIL
from onbeat.resources.scheduledjob import After
from onbeat.resources.validation import Invalid, Problem, Spec, parse_spec
from onbeat.store.status import ExecutorRow, JobRow

MOST_LEVELS = 100


class Wish(NamedTuple):
    """All that a user can change. Text, since 10,000 parsed objects would take ten times the memory."""

    generation: int
    spec: str
    labels: str
    suspension: str
    request: str
    too_deep: tuple[str, ...]  # fields that `spec` leaves out

    def parse(self, model: type[Spec]) -> Spec:
        """Raises Invalid."""
        if self.too_deep:
            raise Invalid(*(Problem(f"spec.{name}", "is nested too deeply: flatten it") for name in self.too_deep))
        return parse_spec(model, json.loads(self.spec))


class Sighting(NamedTuple):
    """An object as the API server gave it."""

    kind: Kind
    namespace: str
    name: str
    uid: str
    version: int
    created: str
    gone: bool
    wish: Wish
    status: str

    @classmethod
    def of(cls, kind: Kind, body: Object, *, gone: bool = False) -> "Sighting":
        meta = body["metadata"]
        notes = meta.get("annotations", {})
        too_deep = tuple(name for name, value in body.get("spec", {}).items() if _is_too_deep(value))
        spec = _text({name: value for name, value in body.get("spec", {}).items() if name not in too_deep})
        suspension, request = notes.get(SUSPENDED_UNTIL, ""), notes.get(RUN_REQUESTED, "")
        return cls(
            kind,
            meta["namespace"],
            meta["name"],
            meta["uid"],
            int(meta["resourceVersion"]),
            meta["creationTimestamp"],
            gone or "deletionTimestamp" in meta,
            Wish(meta["generation"], spec, _text(meta.get("labels", {})), suspension, request, too_deep),
            _text(body.get("status", {})),
        )


def _is_too_deep(data: object, levels: int = MOST_LEVELS) -> bool:
    if not isinstance(data, dict | list):
        return False
    return not levels or any(
        _is_too_deep(part, levels - 1) for part in (data.values() if isinstance(data, dict) else data)
    )


def _text(data: object) -> str:
    return json.dumps(data, separators=(",", ":"), sort_keys=True)


@dataclass(frozen=True, slots=True)
class Verdict:
    """What became of one generation of an object. The fields from `rule` on are a job's."""

    generation: int
    stalled: Cause | None = None  # only an edit helps
    obstacle: Cause | None = None
    stored: bool = False  # the store has a good spec, though maybe an earlier one
    superseded: bool = False  # by another member's spec
    rule: str | None = None  # None unless the spec is good
    their_rule: str | None = None  # in force instead, if it is superseded
    compare_at: datetime | None = None  # when time alone may make the two agree
    schedule: str | None = None
    pool: str | None = None
    calendars: tuple[str, ...] = ()
    group: str | None = None
    after: After | None = None
    cron_job: str | None = None
    makes_job: bool = False
    suspended_until: datetime | None = None
    expect_within: timedelta | None = None
    served: str | None = None  # the last request that got its run


@dataclass(eq=False, slots=True)
class Tracked:
    seen: Sighting
    verdict: Verdict | None = None
    dropped: bool = False

    # For its status.
    urgency: int | None = None  # while it is on the agenda
    looked_at: float = -math.inf
    ready: bool | None = None

    # Of a job.
    requests: tuple[str, ...] = ()  # values of the annotation that were seen and not yet stored
    row: JobRow | None = None
    next_slot: datetime | None = None
    seldom: bool = False  # its slots are minutes apart
    overdue_at: datetime | None = None
    wake_at: datetime | None = None  # when time alone changes its status

    # Of a pool.
    executors: list[ExecutorRow] | None = None
    led_at: float = -math.inf
    led: bool = False  # it has a leader, or had one a moment ago
    pods: int = 0
    trouble: Cause | None = None  # why its pods do not run

    @property
    def key(self) -> tuple[str, str]:
        return self.seen.namespace, self.seen.name

    @property
    def status(self) -> Object:
        status: Object = json.loads(self.seen.status)
        return status

    @property
    def pool(self) -> str | None:
        """A job's pool, which after an invalid edit only the store knows."""
        return (self.verdict and self.verdict.pool) or (self.row.pool if self.row else None)
