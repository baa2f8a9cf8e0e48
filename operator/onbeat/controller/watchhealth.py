"""Tells watches that keep failing from one that broke once."""

import logging
import math
import time

log = logging.getLogger(__name__)

LASTING = 3  # seconds of failures that make the operator unready
APART = 10  # seconds without a failure that end them; longer than any watch waits to try again
SAY_EVERY = 60


class WatchHealth:
    """Watches are tried again for ever and LISTs go on beside them, so nothing else shows that edits arrive late."""

    def __init__(self) -> None:
        self._first = self._last = self._said_at = -math.inf

    def failed(self, why: object) -> None:
        now = time.monotonic()
        if now - self._last > APART:
            self._first, self._said_at = now, -math.inf
        self._last = now
        if self.failing and now - self._said_at > SAY_EVERY:
            self._said_at = now
            log.error("not ready, because watches keep failing: %s", why)

    @property
    def failing(self) -> bool:
        return time.monotonic() - self._last <= APART and self._last - self._first >= LASTING
