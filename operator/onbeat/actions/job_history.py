"""Applies the TTL and the history limits to Jobs whose results are stored."""

import asyncio
import logging
from dataclasses import dataclass, field

from onbeat.actions.base import Host, Service
from onbeat.actions.job_state import condition, has_ended
from onbeat.kube.client import MERGE_PATCH, KubeError, Object
from onbeat.kube.paths import JOBS
from onbeat.resources.jobs import JOB_LABEL, RECORDED_ANNOTATION, RUN_LABEL, TTL_ANNOTATION
from onbeat.resources.work import WorkSpec

log = logging.getLogger(__name__)


@dataclass
class _Queue:
    names: set[str] = field(default_factory=set)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class JobHistory(Service):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._queues: dict[str, _Queue] = {}

    async def recorded(self, job: str, name: str, spec: WorkSpec) -> None:
        """Items that end together share one pass, or each of them would list the Jobs of all the others."""
        queue = self._queues.setdefault(job, _Queue())
        queue.names.add(name)
        async with queue.turn:
            names, queue.names = queue.names, set()
            try:
                if names:
                    await self._trim(job, names, spec)
            except KubeError as error:
                log.warning("cannot trim the Jobs of %s; its next run will: %s", job, error)
            finally:
                if not queue.names and self._queues.get(job) is queue:
                    del self._queues[job]

    async def _trim(self, job: str, just_recorded: set[str], spec: WorkSpec) -> None:
        selector = f"{JOB_LABEL}={job},{RUN_LABEL}"
        listed = await self.host.kube.list(JOBS.path(self.host.namespace), {"labelSelector": selector})
        ended = [each for each in listed["items"] if has_ended(each) and _labelled_run(each).isdecimal()]
        # Not known to be recorded: another attempt's, or left by an executor that died before it got here.
        unsure = {
            _name(each): int(_labelled_run(each))
            for each in ended
            if _name(each) not in just_recorded and RECORDED_ANNOTATION not in _annotations(each)
        }
        unfinished = await self.host.unfinished(set(unsure.values())) if unsure else set()
        room = {True: spec.successful_jobs_history_limit, False: spec.failed_jobs_history_limit}
        for each in sorted(ended, key=_recency, reverse=True):
            if unsure.get(_name(each)) in unfinished:
                continue
            path, complete = JOBS.path(self.host.namespace, _name(each)), bool(condition(each, "Complete"))
            room[complete] -= 1
            if room[complete] < 0:
                await self.host.kube.delete(path)
            elif RECORDED_ANNOTATION not in _annotations(each):
                await self._release(path, _annotations(each).get(TTL_ANNOTATION, ""))

    async def _release(self, path: str, ttl: str) -> None:
        patch: Object = {"metadata": {"annotations": {RECORDED_ANNOTATION: "true"}}}
        if ttl.isdecimal():
            patch["spec"] = {"ttlSecondsAfterFinished": int(ttl)}
        try:
            await self.host.kube.request("PATCH", path, patch, content_type=MERGE_PATCH)
        except KubeError as error:
            if error.status != 404:
                raise


def _name(job: Object) -> str:
    return str(job["metadata"]["name"])


def _labelled_run(job: Object) -> str:
    return str(job["metadata"]["labels"][RUN_LABEL])


def _annotations(job: Object) -> dict[str, str]:
    return job["metadata"].get("annotations") or {}


def _recency(job: Object) -> tuple[str, int, str]:
    return job["metadata"]["creationTimestamp"], int(_labelled_run(job)), _name(job)
