"""Lets attempts that start in a crowd take over one another's supervisors, which are costly to make.

A supervisor passes straight from an attempt that ends to one that waits, or is closed. So none is ever idle, and
there are never more of them than attempts under way.
"""

import asyncio
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from socket import socket

FEW = 6  # the first attempts of a crowd, which make their own at once
# Beats of the pace that a takeover stands for. With 1, a busy machine would make ever more, and so get busier still.
WORTH = 3


@dataclass
class _Crowd:
    waiting: deque[asyncio.Future[socket | None]] = field(default_factory=deque)
    arrivals: int = 0
    ahead: int = 0  # beats of the pace

    def serve(self, used: socket | None) -> bool:
        """Says whether any attempt was waiting."""
        while self.waiting:
            if not (first := self.waiting.popleft()).cancelled():
                first.set_result(used)
                return True
        return False


class Reuse:
    """Supervisors pass only between attempts that give the same key.

    `pace` is about the seconds that making one takes. While takeovers are scarce, a waiting attempt makes its own at
    each beat: so slow work starts about as fast as it would without reuse, and brisk work gets by with a few.
    """

    def __init__(self, pace: float) -> None:
        self._pace = pace
        self._crowds: dict[Hashable, _Crowd] = {}

    async def take(self, key: Hashable) -> socket | None:
        """None tells the attempt to make its own. Either way it has to call `leave`."""
        loop = asyncio.get_running_loop()
        if (crowd := self._crowds.get(key)) is None:
            crowd = self._crowds[key] = _Crowd()
            loop.call_later(self._pace, self._keep_pace, key)
        crowd.arrivals += 1
        if crowd.arrivals <= FEW:
            return None
        if not crowd.waiting:
            crowd.ahead = 0  # earned by others, who may have been quicker
        turn: asyncio.Future[socket | None] = loop.create_future()
        crowd.waiting.append(turn)
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave(key, turn.result())
            raise

    def leave(self, key: Hashable, used: socket | None) -> None:
        """With None, the next attempt makes its own in place of one that was not fit to be passed on."""
        if (crowd := self._crowds.get(key)) and crowd.serve(used):
            if used:
                crowd.ahead = min(crowd.ahead + WORTH, FEW * WORTH)
            return
        if crowd:
            crowd.arrivals = 0  # or the next would wait for supervisors that have been closed
        if used:
            used.close()

    def _keep_pace(self, key: Hashable) -> None:
        crowd = self._crowds[key]
        if crowd.ahead:
            crowd.ahead -= 1
        elif not crowd.serve(None):
            del self._crowds[key]
            return
        asyncio.get_running_loop().call_later(self._pace, self._keep_pace, key)
