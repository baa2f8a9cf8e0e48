"""The heartbeat. It keeps this executor's attempts its own and, while it leads, the pool's lease."""

import logging
import math
from collections.abc import Callable
from datetime import datetime
from time import monotonic

from onbeat.executor.duty import POLL, Duty
from onbeat.store import leases
from onbeat.store.errors import StoreError
from onbeat.store.leases import LEASE, Beat, Identity
from onbeat.store.link import Link

log = logging.getLogger(__name__)

IN_TOUCH = 2.5  # seconds of silence that are no more than a late heartbeat
ABSTAIN = 2.5  # seconds for which a leader that was not firing leaves the lease to others


class Lease(Duty):
    def __init__(
        self, link: Link, me: Identity, spare: Callable[[], int], on_beat: Callable[[Beat, bool], None]
    ) -> None:
        """`on_beat` also learns whether this is the first beat of a term, or after a silence."""
        super().__init__()
        self._link, self._me, self._spare, self._on_beat = link, me, spare, on_beat
        self.last: Beat | None = None
        self.draining = False
        # All on the monotonic clock. A beat counts from when it was sent, which is before the store counts it.
        self._sent = -math.inf
        self._watching_since = math.inf
        self._fired = -math.inf
        self._abstain_until = -math.inf

    @property
    def silence(self) -> float:
        """For how long, at most, the store has not heard from this executor."""
        return monotonic() - self._sent

    @property
    def watched(self) -> float:
        """For how long this executor has reached the store without a break."""
        return max(self._sent - self._watching_since, 0)

    @property
    def term(self) -> int | None:
        """None unless this executor leads."""
        return self.last.term if self.last and self.silence < LEASE else None

    @property
    def known(self) -> datetime | None:
        """A store whose last heartbeat is earlier than this has gone back in time."""
        return self.last.known if self.last else None

    def firing(self) -> None:
        """The scheduler's sign of life."""
        self._fired = monotonic()

    async def one_pass(self) -> float:
        sent, led = monotonic(), self.term
        if led and sent - self._fired > LEASE:
            log.warning("giving up the lease, since nothing could be fired for %.0f s", LEASE)
            self._abstain_until = sent + ABSTAIN
        try:
            beat = await leases.beat(
                self._link,
                self._me,
                may_lead=not self.draining and sent > self._abstain_until,
                draining=self.draining,
                spare=self._spare(),
                known=self.known,
            )
        except StoreError:
            self._watching_since = math.inf
            raise
        was_silent = self.silence > IN_TOUCH
        if was_silent or self._watching_since == math.inf:
            self._watching_since = monotonic()
        self._sent, self.last = sent, beat
        if beat.term != led:
            log.info(f"leading, in term {beat.term}" if beat.term else "no longer leading")
            self.firing()
        self._on_beat(beat, was_silent or beat.term != led)
        wait = POLL - (monotonic() - sent)
        return min(wait, beat.lease_left + 0.005) if beat.lease_left > 0 else wait
