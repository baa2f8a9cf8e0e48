"""Claims as many attempts as can start at once, and starts them."""

from time import monotonic

from onbeat.actions.base import instant
from onbeat.executor.duty import POLL, Duty, Horizon
from onbeat.executor.lease import IN_TOUCH, Lease
from onbeat.executor.reporter import Reporter
from onbeat.executor.underway import Underway
from onbeat.executor.works import Works
from onbeat.store.claims import Claiming

BATCH = 1_000
# Processes start one after the other, and the store can't tell which runs need one. So claims are small, unless the one
# just before brought only attempts that started at once.
FEW = 32
FLOWING = 0.05  # seconds
MOST_UNREPORTED = 20_000  # results; past it, work waits in the store rather than here
# While a crowd of slots is being started, results wait, since they would take the store's time and lock from it.
CROWD = 100  # runs in one claim
CROWD_GAP = 0.1  # seconds after such a claim in which another may follow
CROWD_FIRST = 0.8  # seconds after its due time for which a crowd goes first
FRESH = 2.0  # seconds within which a claim must come back to be certainly still this executor's


class Runner(Duty):
    def __init__(self, store: Claiming, lease: Lease, works: Works, underway: Underway, reporter: Reporter) -> None:
        super().__init__()
        self._store, self._lease, self._works = store, lease, works
        self._underway, self._reporter = underway, reporter
        self.horizon = Horizon()
        self._token = 0
        self._breaks = 0
        self.unanswered = False  # whether the claim under the current token has to be repeated
        self._wants_room = False
        self._flowing_until = 0.0

    @property
    def spare(self) -> int:
        if self._lease.draining or len(self._reporter.results) > MOST_UNREPORTED:
            return 0
        return max(self._store.me.capacity - len(self._underway), 0)

    def room_freed(self) -> None:
        if self._wants_room:
            self.wake()

    async def one_pass(self) -> float | None:
        if self._lease.silence > IN_TOUCH:
            return POLL
        if not self.unanswered and self._breaks != (breaks := self._store.link.breaks):
            held = [*self._underway.runs(), *(result["id"] for result in self._reporter.results)]
            await self._store.disown(self._token, held)
            self._breaks = breaks
        starting = self._underway.starting()
        if starting > FEW // 2 and not self.unanswered:
            return FLOWING / 10
        most = min(self.spare, BATCH if monotonic() < self._flowing_until else max(FEW - starting, 0))
        self._wants_room = most == 0
        if not self.unanswered:
            if most == 0:
                return POLL
            self._token += 1
            self.unanswered = True

        sent = monotonic()
        rows, wait = await self._store.claim(self._token, most, self.horizon.since, self._lease.known)
        works = await self._works.get({row.spec for row in rows})
        if monotonic() - sent > FRESH:
            return 0
        self.unanswered = False
        for row in rows:
            self._underway.start(row, self._token, works[row.spec])
        if any(work.action.starts_slowly for work in works.values()):
            self._flowing_until = 0
        elif rows:
            self._flowing_until = monotonic() + FLOWING
        if len(rows) >= CROWD and (last := rows[-1]).request is None and last.late is not None:
            self._reporter.hold(min(CROWD_GAP, CROWD_FIRST - last.late))
        self._reporter.gather(len(rows) >= most >= CROWD)
        if self._lease.draining:
            self._underway.hand_over_jobs()
        if len(rows) >= most:
            return 0
        self.horizon.clear(instant(max(row.fired for row in rows)) if rows else None)
        if self.horizon.doubt():
            return 0
        return POLL if wait is None else min(wait + 0.002, POLL)
