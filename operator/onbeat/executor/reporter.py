"""Sends results to the store in batches, until each is accepted or fenced."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from itertools import islice
from time import monotonic

from onbeat.executor.duty import Duty
from onbeat.store.claims import Claiming, Note, Result

log = logging.getLogger(__name__)

BATCH = 2_000  # results; one that brings output or items counts for more
GATHER = 0.04  # seconds between batches while work is waiting; small ones cost a fifth more for each result


class Reporter(Duty):
    def __init__(self, store: Claiming, on_sent: Callable[[], None]) -> None:
        super().__init__()
        self._store, self._on_sent = store, on_sent
        self.results: deque[Result] = deque()
        self._notes: dict[tuple[int, int], Note] = {}
        self._sequels: dict[tuple[int, int], Callable[[], Awaitable[None]]] = {}
        self._running_sequels: set[asyncio.Future[None]] = set()
        self._held_until = 0.0
        self._sent_at = 0.0
        self._gathering = False

    @property
    def idle(self) -> bool:
        return not (self.results or self._notes)

    def report(self, result: Result, once_accepted: Callable[[], Awaitable[None]] | None = None) -> None:
        self.results.append(result)
        if once_accepted:
            self._sequels[result["id"], result["claim"]] = once_accepted
        self.wake()

    def note(self, note: Note) -> None:
        key = note["id"], note["claim"]
        self._notes[key] = self._notes.get(key, note) | note
        self.wake()

    def hold(self, seconds: float) -> None:
        self._held_until = monotonic() + seconds

    def gather(self, work_waits: bool) -> None:
        self._gathering = work_waits
        self.wake()

    async def one_pass(self) -> float | None:
        if self.idle:
            return None
        gap = GATHER if self._gathering and len(self.results) < BATCH else 0
        if (held := max(self._held_until, self._sent_at + gap) - monotonic()) > 0:
            return held
        notes, batch, self._sent_at = dict(self._notes), self._batch(), monotonic()
        fenced = set(await self._store.finish(list(notes.values()), batch))
        for key, note in notes.items():
            if self._notes[key] is note:
                del self._notes[key]
        for _ in batch:
            self.results.popleft()
        for result in batch if fenced or self._sequels else ():
            sequel = self._sequels.pop((result["id"], result["claim"]), None)
            if result["id"] not in fenced:
                if sequel:
                    self._start(sequel())
            elif result["phase"] not in ("Released", "Fanned"):
                log.warning("the store refused a result, since the run has moved on", extra={"run": result["id"]})
        self._on_sent()
        return 0

    async def finish_sequels(self, timeout: float) -> None:
        if self._running_sequels:
            await asyncio.wait(self._running_sequels, timeout=timeout)

    def _start(self, sequel: Awaitable[None]) -> None:
        running = asyncio.ensure_future(sequel)
        self._running_sequels.add(running)
        running.add_done_callback(self._running_sequels.discard)

    def _batch(self) -> list[Result]:
        batch, room = [], BATCH
        for result in islice(self.results, BATCH):
            batch.append(result)
            room -= (
                1
                + len(result.get("items", ()))
                + (len(result.get("output", "")) + len(result.get("result", ""))) // 2048
            )
            if room <= 0:
                break
        return batch
