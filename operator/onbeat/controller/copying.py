"""Copies batches of one namespace's objects to the store."""

import asyncio
import json
import logging
from dataclasses import replace
from datetime import datetime

from onbeat.controller.agenda import Urgency
from onbeat.controller.conditions import Cause
from onbeat.controller.judging import UNCHECKED, judge
from onbeat.controller.tracked import Tracked, Verdict
from onbeat.controller.trials import Trials
from onbeat.controller.world import Name, Namespace, World
from onbeat.kube.client import Kube
from onbeat.resources.calendar import CalendarSpec
from onbeat.resources.group import ConcurrencyGroupSpec
from onbeat.resources.kinds import CALENDAR, EXECUTOR_POOL, KINDS, SCHEDULED_JOB
from onbeat.resources.validation import Invalid
from onbeat.schedule.calendar import Calendar
from onbeat.schedule.instants import FOREVER
from onbeat.store.errors import Refused, Unavailable
from onbeat.store.objects import InForce, JobObject, Objects
from onbeat.store.status import Reader

log = logging.getLogger(__name__)


class Copier:
    def __init__(self, world: World, kube: Kube, namespace: Namespace) -> None:
        self._world, self._namespace = world, namespace
        self._trials = Trials(kube, namespace.name)
        self._held: dict[Name, str] = {}
        self._calendar_specs: dict[str, str] = {}

    async def survey(self, store: Objects) -> list[Name]:
        """All that is in the store or should be, jobs last. Copying these sweeps away what has been deleted."""
        self._held = await store.held(self._namespace.name)
        await self._read_shared(store)
        present = ((tracked.seen.kind, tracked.seen.name) for tracked in self._namespace)
        names = {*self._held, *(name for name in present if name[0] is not EXECUTOR_POOL)}
        return sorted(names, key=lambda name: (name[0] is SCHEDULED_JOB, name[1]))

    async def copy(self, store: Objects, names: list[Name]) -> None:
        found = {name: self._namespace.objects[name[0]].get(name[1]) for name in names}
        for kind in KINDS.values():
            ended = [
                name
                for name, tracked in found.items()
                if name[0] is kind and name in self._held and (not tracked or tracked.seen.uid != self._held[name])
            ]
            if ended:
                await store.drop(self._namespace.name, kind, [name for _, name in ended])
                for name in ended:
                    del self._held[name]
        present = [tracked for tracked in found.values() if tracked]
        # Before the call, since one that fails may yet have committed.
        self._held |= {(each.seen.kind, each.seen.name): each.seen.uid for each in present}
        for tracked in present:
            if tracked.seen.kind is not SCHEDULED_JOB:
                await self._put_shared(store, tracked)
        if any(kind is not SCHEDULED_JOB for kind, _ in names):
            await self._read_shared(store)
        if jobs := [tracked for tracked in present if tracked.seen.kind is SCHEDULED_JOB]:
            await self._put_apart_if_needed(store, jobs)

    async def _put_apart_if_needed(self, store: Objects, jobs: list[Tracked]) -> None:
        try:
            await self._put_jobs(store, jobs)
        except (Unavailable, Refused):
            raise
        except Exception as error:
            if len(jobs) > 1:
                for job in jobs:
                    await self._put_apart_if_needed(store, [job])
                return
            (job,) = jobs
            log.exception("cannot store the job", extra={"namespace": job.key[0], "job": job.key[1]})
            obstacle = Cause("NotStored", f"the job could not be stored: {error}")
            self._settle(
                job, replace(job.verdict or Verdict(0), generation=job.seen.wish.generation, obstacle=obstacle)
            )
            self._namespace.later[SCHEDULED_JOB, job.seen.name] = None

    async def _put_jobs(self, store: Objects, jobs: list[Tracked]) -> None:
        asked = [job.requests for job in jobs]
        judged = await asyncio.gather(*(judge(self._world, self._trials, job) for job in jobs))
        objects: list[JobObject] = []
        for requests, (verdict, each) in zip(asked, judged, strict=True):
            objects += [replace(each, run_request=value) for value in requests if value != verdict.served] or [each]
        stored = await store.put_jobs(self._namespace.name, objects)
        for job, requests, (verdict, each) in zip(jobs, asked, judged, strict=True):
            if each.name in stored:
                verdict = replace(verdict, stored=True, served=requests[-1] if requests else verdict.served)
                job.requests = job.requests[len(requests) :]
                if theirs := stored[each.name]:
                    verdict = _superseded(verdict, theirs, self._world.now())
            else:
                job.requests = job.requests[-1:]
            self._settle(job, verdict)
            if verdict.obstacle and verdict.obstacle.reason == UNCHECKED:
                self._namespace.later[SCHEDULED_JOB, job.seen.name] = None
            if verdict.pool == "default" and "default" not in self._namespace.pools:
                self._namespace.to_deploy.ring()

    async def _put_shared(self, store: Objects, tracked: Tracked) -> None:
        seen = tracked.seen
        spec: CalendarSpec | ConcurrencyGroupSpec
        try:
            spec = seen.wish.parse(CalendarSpec) if seen.kind is CALENDAR else seen.wish.parse(ConcurrencyGroupSpec)
        except Invalid as invalid:
            self._settle(tracked, Verdict(seen.wish.generation, stalled=Cause("InvalidSpec", str(invalid))))
        else:
            in_force = await store.put_shared(seen.namespace, seen.name, seen.uid, spec)
            self._settle(tracked, Verdict(seen.wish.generation, stored=True, superseded=not in_force))

    async def _read_shared(self, store: Objects) -> None:
        """From the store, which alone has the last good spec of one that is now invalid."""
        namespace, reader = self._namespace, Reader(store.link)
        specs, groups = await reader.calendars(namespace.name), await reader.groups(namespace.name)
        calendars = {name for name, _ in specs.items() ^ self._calendar_specs.items()}
        namespace.calendars = {
            name: Calendar.from_spec(json.loads(spec)) if name in calendars else namespace.calendars[name]
            for name, spec in specs.items()
        }
        self._calendar_specs, namespace.groups, groups = specs, groups, groups ^ namespace.groups
        if groups or calendars:
            self._world.review(
                job
                for job in namespace.jobs.values()
                if job.verdict and (job.verdict.group in groups or calendars.intersection(job.verdict.calendars))
            )

    def _settle(self, tracked: Tracked, verdict: Verdict) -> None:
        if verdict != tracked.verdict:
            self._world.agenda.add(tracked, Urgency.EDIT if tracked.verdict else Urgency.READINESS)
            tracked.verdict = verdict


def _superseded(verdict: Verdict, theirs: InForce, now: datetime) -> Verdict:
    """The two specs may differ only in a suspension, and then agree again at its end with no edit to tell of it."""
    ends = (time for time in (verdict.suspended_until, theirs.suspended_until) if time and time > now)
    return replace(
        verdict,
        superseded=True,
        their_rule=theirs.rule,
        suspended_until=theirs.suspended_until,
        compare_at=min(ends, default=FOREVER),
    )
