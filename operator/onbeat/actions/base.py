"""The interface between the runner and an action."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum, auto
from typing import Any, Literal, TypeVar

from onbeat.actions.output import Output
from onbeat.kube.client import Kube
from onbeat.resources.work import WorkSpec

Shared = TypeVar("Shared", bound="Service")


class Stop(Enum):
    """Why the runner cancelled an attempt's task."""

    TIMEOUT = auto()
    REQUEST = auto()  # cancelled by a user, or replaced
    DRAIN = auto()  # drainTimeout has passed
    SILENCE = auto()  # the executor can't renew: stop at once, since another may start this work within 2 s
    HANDOVER = auto()  # only for a Kubernetes Job: leave it running, for another executor to adopt


@dataclass(slots=True, frozen=True)
class Outcome:
    phase: Literal["Succeeded", "Failed", "Lost"]
    reason: str = "Completed"
    message: str = ""
    result: str | None = None  # JSON
    retry_after: float = 0  # the least wait, in seconds, before another attempt


class Failure(Exception):
    """Raised anywhere in an action, it fails the attempt with this reason and message."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(slots=True, eq=False)
class Attempt:
    namespace: str
    job: str
    run_id: int
    number: int
    request: str | None  # what asked for the run, if no slot did
    schedule: str | None
    # Times are microseconds since the epoch, by the store's clock: most attempts never need them as datetimes.
    scheduled_time: int
    fire_time: int
    previous_time: int | None
    next_time: int | None
    item: str | None = None
    previous_result: str | None = None  # JSON
    upstream: dict[str, str] | None = None  # ONBEAT_UPSTREAM_* values, by name

    # For an action that outlives its executor.
    owner_uid: str | None = None  # of the ScheduledJob in this cluster
    adopted: bool = False
    handle: str | None = None  # what an earlier executor gave to Host.note
    age: float = 0  # seconds for which the attempt had been going when it came to this executor

    begun: bool = False  # set by an action that `starts_slowly`
    stop: Stop | None = None
    output: Output = field(default_factory=Output)

    @property
    def idempotency_key(self) -> str:
        parts = (self.namespace, self.job, self.request or "", self.scheduled_time, self.item)
        return hashlib.sha256("\n".join(str(part) for part in parts if part is not None).encode()).hexdigest()[:32]

    def values(self) -> dict[str, str]:
        """The ONBEAT_ values that apply."""
        values = {
            "ONBEAT_RUN_ID": str(self.run_id),
            "ONBEAT_IDEMPOTENCY_KEY": self.idempotency_key,
            "ONBEAT_JOB": self.job,
            "ONBEAT_NAMESPACE": self.namespace,
            "ONBEAT_ATTEMPT": str(self.number),
            "ONBEAT_SCHEDULE": self.schedule or "",
            "ONBEAT_SCHEDULED_TIME": _text(self.scheduled_time),
            "ONBEAT_FIRE_TIME": _text(self.fire_time),
            "ONBEAT_PREVIOUS_TIME": _text(self.previous_time),
            "ONBEAT_NEXT_TIME": _text(self.next_time),
            "ONBEAT_ITEM": self.item,
            "ONBEAT_PREVIOUS_RESULT": self.previous_result,
        }
        return {name: value for name, value in values.items() if value is not None} | (self.upstream or {})


def instant(microseconds: int) -> datetime:
    return datetime.fromtimestamp(microseconds / 1e6, UTC)


def _text(microseconds: int | None) -> str:
    return "" if microseconds is None else instant(microseconds).isoformat().replace("+00:00", "Z")


class Service:
    """Something that an executor's actions share, such as a connection pool. Made on first use."""

    def __init__(self, host: "Host") -> None:
        self.host = host

    async def close(self) -> None:
        """Called once, when the executor ends."""


@dataclass(eq=False)
class Host:
    """What the executor lends to actions."""

    namespace: str
    kube: Kube
    # Keeps a handle in the store, for whichever executor adopts the attempt.
    note: Callable[[Attempt, str], None]
    # Those of the given runs that have no final result in the store.
    unfinished: Callable[[Collection[int]], Awaitable[set[int]]]
    has_kubelet: bool = True
    _services: dict[type[Any], Any] = field(default_factory=dict)

    def service(self, kind: type[Shared]) -> Shared:
        if kind not in self._services:
            self._services[kind] = kind(self)
        service: Shared = self._services[kind]
        return service

    async def close(self) -> None:
        for service in self._services.values():
            await service.close()


class Action(ABC):
    """Made once for each distinct spec, with no I/O, and used for all its attempts."""

    def __init__(self, spec: WorkSpec, host: Host) -> None:
        self.spec = spec
        self.host = host

    @property
    def starts_slowly(self) -> bool:
        """Whether attempts take turns to start, so that an executor should claim only a few at a time."""
        return False

    @abstractmethod
    async def run(self, attempt: Attempt) -> Outcome:
        """Makes the attempt. The runner owns `timeout` and retries.

        To stop it, the runner sets `attempt.stop` and cancels the task, again if the reason becomes SILENCE or
        HANDOVER meanwhile. CancelledError may leave this method only once the work has really stopped, because the
        run gives up its place in every limit then. If the work turns out to have succeeded, return that instead.
        """

    async def recorded(self, attempt: Attempt) -> None:  # noqa: B027
        """Called once the store has accepted the result, and only for a spec that `makes_job`."""
