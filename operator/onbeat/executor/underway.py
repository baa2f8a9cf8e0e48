"""The attempts under way on this executor: how each is started, stopped, and turned into a result."""

import asyncio
import logging
import random
from collections.abc import Callable, Collection
from functools import partial
from time import monotonic

from onbeat.actions.base import Attempt, Failure, Host, Outcome, Stop
from onbeat.actions.registry import resolve_items
from onbeat.actions.secrets import Secrets
from onbeat.executor.metrics import Metrics
from onbeat.executor.reporter import Reporter
from onbeat.executor.works import Work
from onbeat.resources.work import Retry
from onbeat.schedule.duration import format_duration
from onbeat.store.claims import Claimed, Result
from onbeat.store.leases import LEASE

log = logging.getLogger(__name__)

MESSAGE_LIMIT = 1024
STOPPING_TIME = 2.0  # seconds before recoveryTimeout at which a silent executor stops an attempt
OUTPUTS_A_PASS = 64
LONGEST_START = 0.5  # seconds; an import that hangs, or a Secret that can't be read, must not hold up other claims


class _Going:
    __slots__ = ("claim", "failures", "items", "makes_job", "noted", "noted_at", "task", "why", "work")

    task: asyncio.Task[None]

    def __init__(self, work: Work, claim: int, failures: int, items: list[str] | None, finds_items: bool) -> None:
        self.work, self.claim, self.failures, self.items = work, claim, failures, items
        self.makes_job = work.makes_job and not finds_items
        self.why: Stop | None = None  # the first reason to stop; `Attempt.stop` has the most urgent
        self.noted = 0
        self.noted_at = 0.0


class Underway:
    def __init__(self, host: Host, reporter: Reporter, metrics: Metrics, on_end: Callable[[], None]) -> None:
        self._host, self._reporter, self._metrics, self._on_end = host, reporter, metrics, on_end
        self._loop = asyncio.get_running_loop()
        self._going: dict[Attempt, _Going] = {}
        self._starting: list[tuple[Attempt, float]] = []

    def __len__(self) -> int:
        return len(self._going)

    def runs(self) -> list[int]:
        return [attempt.run_id for attempt in self._going]

    def starting(self) -> int:
        """How many attempts wait for their turn to start."""
        since = monotonic() - LONGEST_START
        self._starting = [(a, at) for a, at in self._starting if not a.begun and a in self._going and at > since]
        return len(self._starting)

    def start(self, row: Claimed, claim: int, work: Work) -> None:
        attempt = Attempt(self._host.namespace, *row[:16])  # by position, which mypy checks only by type
        finds_items = row.item is None and (row.items is not None or work.spec.for_each is not None)
        self._going[attempt] = going = _Going(work, claim, row.failures, row.items, finds_items)
        going.task = self._loop.create_task(self._attempt(attempt, going, finds_items), name=row.job)
        if work.action.starts_slowly:
            self._starting.append((attempt, monotonic()))
        if row.late is not None:
            self._metrics.lateness.observe(row.late)
        if row.stop:
            self._stop(attempt, Stop.REQUEST)

    def stop_runs(self, runs: Collection[int]) -> None:
        for attempt in self._going:
            if attempt.run_id in runs:
                self._stop(attempt, Stop.REQUEST)

    def hand_over_jobs(self) -> None:
        for attempt, going in self._going.items():
            if going.makes_job:
                self._stop(attempt, Stop.HANDOVER)

    def cut_short(self) -> None:
        for attempt, going in self._going.items():
            self._stop(attempt, Stop.HANDOVER if going.makes_job else Stop.DRAIN)

    def fence(self, silence: float) -> None:
        """Lets go of whatever the leader may soon give to another executor."""
        if silence > LEASE - 0.5:
            self.hand_over_jobs()
        for attempt, going in self._going.items():
            if not going.makes_job and silence > going.work.recovery_timeout - STOPPING_TIME:
                self._stop(attempt, Stop.SILENCE)

    def note_handle(self, attempt: Attempt, handle: str) -> None:
        self._reporter.note({"id": attempt.run_id, "claim": self._going[attempt].claim, "handle": handle})

    def note_outputs(self) -> None:
        """For `onbeat logs -f`. Where many attempts write at once, they take turns."""
        news = [
            (attempt, going)
            for attempt, going in self._going.items()
            if attempt.output.written > going.noted and going.work.spec.capture_output
        ]
        for attempt, going in sorted(news, key=lambda each: each[1].noted_at)[:OUTPUTS_A_PASS]:
            going.noted, going.noted_at = attempt.output.written, monotonic()
            self._reporter.note(
                {"id": attempt.run_id, "claim": going.claim, "output": self._mask(attempt.output.text())}
            )

    def _stop(self, attempt: Attempt, why: Stop) -> None:
        going = self._going[attempt]
        if attempt.stop is None or (why in (Stop.SILENCE, Stop.HANDOVER) and why is not attempt.stop):
            attempt.stop, going.why = why, going.why or why
            # After the task's first step, or it would end without a result.
            self._loop.call_soon(going.task.cancel)

    async def _attempt(self, attempt: Attempt, going: _Going, finds_items: bool) -> None:
        work, started = going.work, monotonic()
        result: Result = {"id": attempt.run_id, "claim": going.claim, "phase": "Succeeded", "reason": "Completed"}
        timer = work.timeout and self._loop.call_later(work.timeout - attempt.age, self._stop, attempt, Stop.TIMEOUT)
        outcome: Outcome | None = None
        try:
            if attempt.stop and not going.makes_job:
                raise asyncio.CancelledError  # it was told to stop before it began
            if finds_items:
                result["items"] = going.items or await resolve_items(work.spec, self._host, attempt)
                result["phase"] = "Fanned"
            else:
                outcome = await work.action.run(attempt)
        except asyncio.CancelledError:
            outcome = _stopped(attempt, going, result)
        except Failure as failure:
            outcome = Outcome("Failed", failure.reason, str(failure))
        except Exception as error:
            log.exception("an action broke", extra={"job": attempt.job, "run": attempt.run_id})
            outcome = Outcome("Failed", "InternalError", f"{type(error).__name__}: {error}")
        if timer:
            timer.cancel()
        if outcome:
            self._describe(outcome, going, result)
        if attempt.output.written and work.spec.capture_output:
            result["output"] = self._mask(attempt.output.text())
        if result["phase"] in ("Failed", "Lost", "Interrupted"):
            about = {"job": attempt.job, "run": attempt.run_id, "attempt": attempt.number, "reason": result["reason"]}
            log.warning("an attempt did not succeed: %s", result.get("message", ""), extra=about)
        self._metrics.attempts[result["phase"]] += 1
        self._metrics.duration.observe(monotonic() - started + attempt.age)
        ended_job = going.makes_job and result["phase"] != "Released"
        self._reporter.report(result, partial(work.action.recorded, attempt) if ended_job else None)
        del self._going[attempt]
        self._on_end()

    def _describe(self, outcome: Outcome, going: _Going, result: Result) -> None:
        result["phase"], result["reason"] = outcome.phase, outcome.reason
        if outcome.message:
            result["message"] = self._mask(outcome.message)[:MESSAGE_LIMIT]
        if outcome.result is not None:
            result["result"] = outcome.result
        if outcome.phase == "Failed" and going.failures + 1 < (retry := going.work.spec.retry).max_attempts:
            result["retry_in"] = max(backoff(retry, going.failures), outcome.retry_after)

    def _mask(self, text: str) -> str:
        return self._host.service(Secrets).mask(text)


def backoff(retry: Retry, earlier_failures: int) -> float:
    """Seconds until the next attempt. The spread keeps runs that failed together from coming back together."""
    doubled = retry.backoff.total_seconds() * 2.0 ** min(earlier_failures, 64)
    return min(doubled, retry.max_backoff.total_seconds()) * random.uniform(0.75, 1)


def _stopped(attempt: Attempt, going: _Going, result: Result) -> Outcome | None:
    """The outcome of a cancelled attempt, unless the store has to decide it; then `result` says what happened."""
    match Stop.HANDOVER if attempt.stop is Stop.HANDOVER else going.why:
        case Stop.TIMEOUT:
            limit = going.work.spec.attempt_timeout
            return Outcome("Failed", "Timeout", f"stopped at its timeout of {limit and format_duration(limit)}")
        case Stop.REQUEST:
            result.update({"phase": "Cancelled", "reason": "Requested"})
        case Stop.HANDOVER:
            result.update({"phase": "Released", "reason": "Handover"})
        case Stop.DRAIN:
            message = "its executor was told to stop, and the pool's drainTimeout passed"
            result.update({"phase": "Interrupted", "reason": "DrainTimeout", "message": message})
        case Stop.SILENCE:
            message = "its executor could not reach the store for nearly recoveryTimeout, and stopped it"
            result.update({"phase": "Interrupted", "reason": "ExecutorCutOff", "message": message})
        case None:
            return Outcome("Failed", "Cancelled", "the action cancelled its own task")
    return None
