"""How the operator's loops wait."""

import asyncio
import contextlib


class Alarm:
    """Ends a sleep early. A ring while nobody sleeps ends the next one."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def sleep(self, seconds: float | None = None) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._rung.wait()
        self._rung.clear()


def backoff(failures: int, longest: float = 10) -> float:
    return min(0.125 * 2.0 ** min(failures, 20), longest)
