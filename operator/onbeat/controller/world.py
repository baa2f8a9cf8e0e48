"""What the acting replica knows. Each duty reads it, and tells the others of a change through it."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta

from onbeat.controller.agenda import Agenda, Urgency
from onbeat.controller.conditions import Cause
from onbeat.controller.pacing import Alarm
from onbeat.controller.settings import Settings
from onbeat.controller.tracked import Sighting, Tracked
from onbeat.controller.watchhealth import WatchHealth
from onbeat.resources.kinds import EXECUTOR_POOL, KINDS, SCHEDULED_JOB, Kind
from onbeat.schedule.calendar import Calendar

Name = tuple[Kind, str]


class Namespace:
    def __init__(self, name: str) -> None:
        self.name = name
        self.objects: dict[Kind, dict[str, Tracked]] = {kind: {} for kind in KINDS.values()}
        self.jobs, self.pools = self.objects[SCHEDULED_JOB], self.objects[EXECUTOR_POOL]

        # What waits to be copied to the store. Edits go first, so that none queues behind a bulk apply.
        self.edits: dict[Name, None] = {}
        self.backlog: dict[Name, None] = {}
        self.later: dict[Name, None] = {}  # to be tried again
        self.holds: dict[str, datetime] = {}
        self.to_copy = Alarm()
        self.to_deploy = Alarm()

        # As the store has them.
        self.calendars: dict[str, Calendar] = {}
        self.groups: set[str] = set()
        self.executor_uri: str | None = None
        self.others_marks: dict[Name, int] = {}  # of the objects that other members have
        self.others_mark = 0  # their sum

        self.followers: dict[str, set[str]] = {}  # the jobs whose status says whether a job of that name exists
        self.borrowers: dict[str, set[str]] = {}  # the jobs that were judged by the state of the CronJob of that name
        self.problem: Cause | None = None  # why its objects don't reach the store
        self.no_default_pool: Cause | None = None  # why the operator could not make it
        self.forgotten = False

    def __iter__(self) -> Iterator[Tracked]:
        return (tracked for objects in self.objects.values() for tracked in objects.values())

    def copy(self, kind: Kind, name: str, *, edit: bool = False) -> None:
        (self.edits if edit else self.backlog)[kind, name] = None
        self.to_copy.ring()


class World:
    def __init__(self, settings: Settings, on_namespace: Callable[[Namespace], None]) -> None:
        self.settings = settings
        self.namespaces: dict[str, Namespace] = {}
        self.agenda = Agenda()
        self.cron_jobs: dict[tuple[str, str], bool] = {}  # whether each is suspended
        self.listed = {scope: asyncio.Event() for scope in settings.scopes}  # a complete LIST of each kind was read
        self.watches = WatchHealth()
        self.store_problem: Cause | None = None
        self.clock_offset = timedelta(0)
        self._on_namespace = on_namespace

    def now(self) -> datetime:
        """By the store's clock."""
        return datetime.now(UTC) + self.clock_offset

    def namespace(self, name: str) -> Namespace:
        if name not in self.namespaces:
            self.namespaces[name] = Namespace(name)
            self._on_namespace(self.namespaces[name])
        return self.namespaces[name]

    def forget(self, namespace: Namespace) -> None:
        del self.namespaces[namespace.name]
        namespace.forgotten = True
        namespace.to_deploy.ring()

    def within(self, scope: str) -> list[Namespace]:
        return list(filter(None, [self.namespaces.get(scope)]) if scope else self.namespaces.values())

    def every(self, kind: Kind, scope: str = "") -> list[Tracked]:
        """From copies, since the metrics call this on another thread."""
        return [tracked for each in self.within(scope) for tracked in list(each.objects[kind].values())]

    def find(self, kind: Kind, namespace: str, name: str) -> Tracked | None:
        return self.namespaces[namespace].objects[kind].get(name) if namespace in self.namespaces else None

    def review(self, objects: Iterable[Tracked], urgency: Urgency = Urgency.READINESS) -> None:
        for tracked in objects:
            self.agenda.add(tracked, urgency)

    def review_pool(self, namespace: Namespace, name: str) -> None:
        """For a change in whether the pool is Ready, or in why not."""
        self.review(filter(None, [namespace.pools.get(name)]), Urgency.EDIT)
        self.review(job for job in namespace.jobs.values() if job.pool == name)

    def see(self, seen: Sighting) -> None:
        tracked = self.find(seen.kind, seen.namespace, seen.name)
        if tracked and (seen.gone or tracked.seen.uid != seen.uid):
            self.drop(tracked)
            tracked = None
        if seen.gone:
            return
        namespace, before = self.namespace(seen.namespace), tracked.seen if tracked else None
        if tracked is None:
            tracked = namespace.objects[seen.kind][seen.name] = Tracked(seen)
        tracked.seen = seen
        if before is None or before.wish != seen.wish:
            if seen.wish.request and (before is None or before.wish.request != seen.wish.request):
                tracked.requests += (seen.wish.request,)
            self._changed(namespace, tracked, edit=before is not None)
        elif before.status != seen.status:
            self.agenda.add(tracked, Urgency.ROUTINE)

    def drop(self, tracked: Tracked) -> None:
        namespace = self.namespaces[tracked.seen.namespace]
        del namespace.objects[tracked.seen.kind][tracked.seen.name]
        tracked.dropped = True
        self._changed(namespace, tracked, edit=True)

    def _changed(self, namespace: Namespace, tracked: Tracked, *, edit: bool) -> None:
        if self.store_problem or namespace.problem:
            self.review([tracked])  # no verdict will come, and its user has to learn why
        self.review(filter(None, map(namespace.jobs.get, namespace.followers.pop(tracked.seen.name, ()))))
        if tracked.seen.kind is EXECUTOR_POOL:
            namespace.to_copy.ring()  # it needs a login
            namespace.to_deploy.ring()
            self.review_pool(namespace, tracked.seen.name)
        else:
            namespace.copy(tracked.seen.kind, tracked.seen.name, edit=edit or tracked.seen.kind is not SCHEDULED_JOB)
