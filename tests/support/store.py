"""A migrated store with a clock that the test sets, driven one call at a time."""

import itertools
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from psycopg.conninfo import make_conninfo
from psycopg.rows import namedtuple_row

from onbeat.actions.base import instant
from onbeat.executor.scheduler import decide
from onbeat.resources.scheduledjob import ScheduledJobSpec
from onbeat.resources.validation import parse_spec
from onbeat.schedule.rule import FOREVER
from onbeat.store import leases
from onbeat.store.claims import Claiming
from onbeat.store.leading import Leading, encode
from onbeat.store.link import Link
from onbeat.store.objects import JobObject, Objects
from onbeat.store.requests import Requests
from onbeat.store.schema import migrate
from onbeat.store.tenancy import Tenancies

NAMESPACE = "team"
HTTP = {"http": {"url": "http://127.0.0.1:1/"}}
CREATED = datetime(2030, 1, 1, tzinfo=UTC)


def at(text):
    """`10:30` is on Thursday, 3 January 2030."""
    return datetime.fromisoformat(f"{text if 'T' in text else '2030-01-03T' + text}+00:00")


def job_object(name, spec, **fields):
    action = {} if spec.keys() & {"jobTemplate", "cronJobRef", "http", "sql", "exec", "python"} else HTTP
    parsed = parse_spec(ScheduledJobSpec, action | spec)
    defaults = {"uid": f"uid-{name}", "created": CREATED, "suspended_until": FOREVER if parsed.suspend else None}
    return JobObject(name=name, spec=parsed, **defaults | fields)


class Store:
    """Stands where the operator does."""

    def __init__(self, uri):
        self.uri = uri
        self.link = Link(uri)
        self.objects = Objects(self.link, "")
        self.tenancies = Tenancies(self.link, "", "cluster")
        self.requests = Requests(self.link, NAMESPACE)
        self._links = [self.link]
        self._numbers = itertools.count(1)

    async def __aenter__(self):
        await migrate(self.link)
        await self.tenancies.prepare()
        self.login = await self.enter(NAMESPACE)
        return self

    async def __aexit__(self, *_):
        for link in self._links:
            await link.close()

    async def enter(self, namespace, uid="uid"):
        """Gives the URI of the namespace's login."""
        await self.tenancies.enter(namespace, uid)
        return make_conninfo(self.uri, user=await self.tenancies.login(namespace, uid, "secret"), password="secret")

    def connect(self, uri):
        self._links.append(Link(uri))
        return self._links[-1]

    async def set_time(self, time):
        self.now = at(time) if isinstance(time, str) else time
        await self.link.rows(
            "create or replace function onbeat_routines.clock() returns timestamptz language sql volatile "
            f"return timestamptz '{self.now.isoformat()}'"
        )

    async def advance(self, seconds):
        await self.set_time(self.now + timedelta(seconds=seconds))

    async def put(self, name="job", fields=None, **spec):
        return await self.objects.put_jobs(NAMESPACE, [job_object(name, spec, **fields or {})])

    async def request(self, job="job"):
        return await self.requests.run(job, f"key-{next(self._numbers)}")

    async def select(self, query, *params):
        return await self.link.rows_as(namedtuple_row, query, params)

    async def job(self, name="job"):
        (row,) = await self.select("select * from onbeat.jobs where name = %s", name)
        return row

    async def live(self, job="job"):
        return await self.select("select * from onbeat.runs where job = %s order by id", job)

    async def records(self, job="job"):
        return await self.select(
            "select * from onbeat.history where job = %s and parent is null order by slot, id", job
        )

    async def summary(self, job="job"):
        """Each record as (time of day, phase, reason, count)."""
        return [(f"{r.slot.astimezone(UTC):%H:%M}", r.phase, r.reason, r.count) for r in await self.records(job)]

    async def executor(self, pool="default", member="", lift=True):
        name = f"executor-{next(self._numbers)}"
        executor = Executor(self, leases.Identity(NAMESPACE, pool, name, member, name, f"uid-{name}", 256))
        await executor.beat(lift=lift)
        return executor


class Claim(SimpleNamespace):
    def __init__(self, row, token):
        super().__init__(**row._asdict() | {"token": token, "slot": instant(row.slot)})


class Executor:
    """Makes an executor's calls, with the namespace's login."""

    def __init__(self, store, me):
        self.store, self.me = store, me
        self.link = store.connect(store.login)
        self.leading, self.claiming = Leading(self.link, me), Claiming(self.link, me)
        self.token = 0
        self.last = None

    async def beat(self, may_lead=True, lift=True):
        known = self.last and self.last.known
        self.last = await leases.beat(self.link, self.me, may_lead=may_lead, draining=False, spare=256, known=known)
        for hold in await self.store.objects.holds() if lift else ():
            await self.store.objects.lift(*hold)
        return self.last

    async def plans(self):
        now, *_ = await self.leading.next_due(None)
        return now, encode(await decide(self.leading, await self.leading.due(None, now, 10_000), now), now)

    async def lead(self, time=None):
        """All of a leader's work at that time."""
        if time:
            await self.store.set_time(time)
        term = (await self.beat()).term
        for _ in range(2):  # a fixed delay is planned again after its record
            assert await self.leading.fire(term, *await self.plans())
        await self.leading.run_timers(term)

    async def claim(self, most=256, token=None):
        self.token += token is None
        token = token or self.token
        return [Claim(row, token) for row in (await self.claiming.claim(token, most, None)).rows]

    async def step(self, time=None):
        await self.lead(time)
        return await self.claim()

    async def finish(self, *claims, phase="Succeeded", reason="Completed", **fields):
        shared = {"phase": phase, "reason": reason} | fields
        return await self.claiming.finish([], [shared | {"id": claim.id, "claim": claim.token} for claim in claims])

    async def recover(self, watched=10**6):
        return await self.leading.recover((await self.beat()).term, timedelta(seconds=watched))
