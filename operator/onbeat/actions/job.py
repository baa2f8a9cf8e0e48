"""The `jobTemplate` and `cronJobRef` actions."""

import asyncio
import logging
import math
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from typing import TypeVar

from onbeat.actions import job_state as state
from onbeat.actions.base import Action, Attempt, Failure, Host, Outcome, Service, Stop
from onbeat.actions.job_history import JobHistory
from onbeat.actions.job_logs import LogPace, Logs
from onbeat.actions.job_watch import JobWatch, Sighting
from onbeat.actions.results import parse_result
from onbeat.actions.stopping import finish
from onbeat.kube.client import REFUSAL_DOUBT, KubeError, Object
from onbeat.kube.paths import CRON_JOBS, EVENTS, JOBS, PODS
from onbeat.resources.jobs import ATTEMPT_LABEL, job_manifest, job_name
from onbeat.schedule.duration import format_duration

log = logging.getLogger(__name__)

T = TypeVar("T")

WATCH_LAG = 1  # seconds for the watch to show a new Job, before the API server is asked
RECHECK = 5  # seconds; between tries at most, and between looks that only back up the watch
CREATION_TURN = 1  # seconds; a webhook that hangs on one job's Jobs must not hold up the others
QUOTA_REFUSALS = ("exceeded quota", "status unknown for quota")


class JobAction(Action):
    async def run(self, attempt: Attempt) -> Outcome:
        if not self.host.has_kubelet:
            raise Failure(
                "NoKubelet",
                "Kubernetes Jobs need a real cluster: onbeat dev has no node to run pods. "
                "The http, sql, exec and python actions work here",
            )
        name = _name(attempt)
        with self.host.service(JobWatch).track(name) as seen:
            return await _JobAttempt(self, attempt, name, seen).run()

    async def recorded(self, attempt: Attempt) -> None:
        if self.host.has_kubelet:
            await self.host.service(JobHistory).recorded(attempt.job, _name(attempt), self.spec)


class _Creations(Service):
    """Each request at once takes a connection, whose handshake costs more than making a Job."""

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.room = asyncio.Semaphore(16)


def _name(attempt: Attempt) -> str:
    return job_name(attempt.job, attempt.idempotency_key, attempt.number)


class _JobAttempt:
    def __init__(self, action: Action, attempt: Attempt, name: str, seen: Sighting) -> None:
        self.spec, self.host, self.kube = action.spec, action.host, action.host.kube
        self.attempt, self.name, self.seen = attempt, name, seen
        self.path = JOBS.path(self.host.namespace, name)
        self.logs = Logs(self.host)
        self.start_left = self.spec.start_timeout.total_seconds() - attempt.age
        self.creating: asyncio.Task[Object] | None = None

    async def run(self) -> Outcome:
        showing = asyncio.create_task(self._show_logs())
        try:
            if not await self._adopt_or_create():
                return await self._lost()
            return await self._follow()
        except asyncio.CancelledError:
            if self.attempt.stop not in (None, Stop.HANDOVER):
                outcome = await finish(self._stop(), self.attempt, unless=Stop.HANDOVER)
                if outcome:
                    return outcome
            raise
        except KubeError as error:
            raise Failure("JobRefused", f"the API server refused a request for Job {self.name}: {error}") from None
        finally:
            showing.cancel()
            self.logs.write_to(self.attempt.output)

    async def _adopt_or_create(self) -> bool:
        """False if the Job existed once and is gone. It may have done its work, so it is never made again."""
        attempt = self.attempt
        if attempt.adopted or attempt.handle:
            job = await self._look()
            if job is None and attempt.handle:
                return False
        if self.seen.job is None and not await self._create():
            job = await self._look()
            if job is None:
                return False
        assert self.seen.job
        if attempt.adopted and state.was_ever_suspended(self.seen.job):
            self.start_left += attempt.age
        self.host.note(attempt, self.seen.job["metadata"]["uid"])
        return True

    async def _create(self) -> bool:
        """False if the Job exists already."""
        try:
            manifest = job_manifest(
                self.spec.job_template or await self._borrowed_template(),
                name=self.name,
                job=self.attempt.job,
                owner_uid=self.attempt.owner_uid,
                values=self.attempt.values(),
            )
        except ValueError as error:
            raise Failure("JobRefused", f"jobTemplate: {error}") from None

        async def send() -> Object:
            async with self.host.service(_Creations).room:
                # Never cut off in flight, or the Job could appear just after a stop had found none to delete.
                self.creating = asyncio.create_task(self.kube.request("POST", JOBS.path(self.host.namespace), manifest))
                await asyncio.wait([self.creating], timeout=CREATION_TURN)
            return await asyncio.shield(self.creating)

        pause = 0.25
        while True:
            try:
                job = await _patiently(send, REFUSAL_DOUBT)
            except KubeError as error:
                if error.status == 409 and error.details.get("kind") == "jobs":
                    return False
                if error.status != 409 and not any(text in str(error) for text in QUOTA_REFUSALS):
                    raise
                if self.start_left <= 0:
                    raise self._too_slow(str(error)) from None
                if not self.attempt.output:
                    self.attempt.output.write(f"waiting for quota: {error}\n".encode())
                pause = min(pause * random.uniform(1, 3), RECHECK, self.start_left)
                await asyncio.sleep(pause)
                self.start_left -= pause
            else:
                self.seen.job = self.seen.job or job
                return True

    async def _borrowed_template(self) -> Object:
        assert self.spec.cron_job_ref
        name = self.spec.cron_job_ref.name
        cron_job = await _patiently(lambda: self.kube.get(CRON_JOBS.path(self.host.namespace, name)), REFUSAL_DOUBT)
        if cron_job is None:
            raise Failure("CronJobNotFound", f"CronJob {name} does not exist in {self.host.namespace}")
        if not cron_job["spec"].get("suspend"):
            raise Failure("CronJobNotSuspended", f"CronJob {name} starts its own Jobs: set its spec.suspend to true")
        return dict(cron_job["spec"]["jobTemplate"])

    async def _follow(self) -> Outcome:
        seen, started = self.seen, False
        while True:
            assert seen.job
            if state.has_ended(seen.job):
                return await self._outcome(seen.job)
            await self._fetch_logs()
            started = started or state.has_started(seen.job, seen.pods.values())
            counting, began = not started and not seen.job["spec"].get("suspend"), monotonic()
            await seen.wait(WATCH_LAG if seen.missing else max(self.start_left, 0) if counting else None)
            if counting:
                self.start_left -= monotonic() - began
            overdue = counting and self.start_left <= 0
            if overdue or (seen.missing and monotonic() - began >= WATCH_LAG * 0.9):
                job = await self._look()
                if job is None:
                    return await (self._outcome(seen.job) if state.has_ended(seen.job) else self._lost())
                if overdue and not (state.has_ended(job) or job["spec"].get("suspend")):
                    started = state.has_started(job, seen.pods.values())
                    if not started:
                        why = state.why_waiting(seen.pods.values()) or await self._why_no_pod(job)
                        await self._delete()
                        raise self._too_slow(why)

    async def _outcome(self, job: Object) -> Outcome:
        # Before Kubernetes 1.31, a Job ends while its pods are still terminating.
        while any(pod.deleting and not pod.ended for pod in await self._list_pods()):
            await self.seen.wait(RECHECK)
        await self._fetch_logs(job, running_too=True)
        pod = state.telling_pod(job, self.seen.pods.values())
        if not state.condition(job, "Complete"):
            return Outcome("Failed", *state.why_failed(job, pod))
        for container in reversed(pod.containers if pod else []):
            if not container.sidecar and (message := container.end.get("message")):
                try:
                    return Outcome("Succeeded", result=parse_result(message, self.host))
                except Failure:
                    if self.spec.pass_result:
                        raise
        return Outcome("Succeeded")

    async def _lost(self) -> Outcome:
        await self._await_pods()
        return Outcome("Lost", "JobDeleted", f"Job {self.name} was deleted before its result was stored")

    async def _stop(self) -> Outcome | None:
        """Deletes the Job, unless it turns out to have succeeded."""
        if self.creating:
            await asyncio.gather(self.creating, return_exceptions=True)
        job = await self._look()
        if job and state.condition(job, "Complete"):
            return await self._outcome(job)
        await self._fetch_logs(running_too=True)
        await self._delete()
        return None

    async def _delete(self) -> None:
        await _patiently(lambda: self.kube.delete(self.path))
        await self._await_pods()

    async def _await_pods(self) -> None:
        while not all(pod.ended for pod in await self._list_pods()):
            await self._fetch_logs()
            await self.seen.wait(RECHECK)
        await self._fetch_logs()

    async def _look(self) -> Object | None:
        """Asks the API server, for the decisions that a lagging watch must not make."""
        before = self.seen.job
        job = await _patiently(lambda: self.kube.get(self.path))
        if job is None or self.attempt.handle not in (None, job["metadata"]["uid"]):
            return None
        # What the watch brought meanwhile may be newer, and it would not be sent again.
        if self.seen.job is before:
            self.seen.job, self.seen.missing = job, False
        await self._list_pods()
        return job

    async def _list_pods(self) -> list[state.Pod]:
        query = {"labelSelector": f"{ATTEMPT_LABEL}={self.name}"}
        pods = (await _patiently(lambda: self.kube.list(PODS.path(self.host.namespace), query)))["items"]
        for pod in pods:
            self.seen.see_pod(pod)
        return [state.Pod(pod) for pod in pods]

    async def _fetch_logs(self, job: Object | None = None, *, running_too: bool = False) -> None:
        if self.spec.capture_output and (pod := state.telling_pod(job, self.seen.pods.values())):
            await self.logs.fetch(pod, running_too=running_too or pod.deleting)

    async def _show_logs(self) -> None:
        """For `onbeat logs -f`. Apart from `self.logs`, so that a slow answer neither delays nor outdates the last."""
        while self.spec.capture_output:
            await self.host.service(LogPace).turn()
            if pod := state.telling_pod(None, self.seen.pods.values()):
                so_far = Logs(self.host)
                await so_far.fetch(pod, running_too=True)
                so_far.write_to(self.attempt.output)

    async def _why_no_pod(self, job: Object) -> str:
        """Only an Event tells that a quota or a policy refuses the Job's pods."""
        with suppress(KubeError):
            query = {"fieldSelector": f"involvedObject.uid={job['metadata']['uid']},type=Warning"}
            if events := (await self.kube.list(EVENTS.path(self.host.namespace), query))["items"]:
                return state.cause(events[-1])
        return "the Job has no pod"

    def _too_slow(self, why: str) -> Failure:
        return Failure("StartTimeout", f"no container started within {format_duration(self.spec.start_timeout)}: {why}")


async def _patiently(request: Callable[[], Awaitable[T]], refusals: float = math.inf) -> T:
    """Waits out an API server that is away, and for `refusals` seconds one that denies the executor its role.

    Once a Job may exist, as after a request with no answer, giving up would free the run's place while the Job goes on.
    """
    pause, refused_since = 0.1, None
    while True:
        try:
            return await request()
        except KubeError as error:
            if error.passing:
                refusals = math.inf
            elif not error.lacks_role:
                raise
            elif refused_since is None:
                log.warning("waiting, since the API server refuses the executor: %s", error)
                refused_since = monotonic()
            elif monotonic() - refused_since >= refusals:
                raise
        await asyncio.sleep(pause := min(pause * random.uniform(1, 3), RECHECK))
