"""The objects whose status may be out of date, in the order in which to write it."""

import heapq
import itertools
import time
from enum import IntEnum

from onbeat.controller.pacing import Alarm
from onbeat.controller.tracked import Tracked

ROUTINE_A_SECOND = 20
ROUTINE_AT_ONCE = 5


class Urgency(IntEnum):
    EDIT = 0
    READINESS = 1
    NEWS = 2  # a failure, a recovery, or anything about a job that seldom runs
    ROUTINE = 3


# The least time between two looks at one object.
GAPS = {Urgency.EDIT: 0, Urgency.READINESS: 0.1, Urgency.NEWS: 1, Urgency.ROUTINE: 2}


class Agenda:
    """Holds each object once. Within one urgency, the object that has waited longest since its last look goes first."""

    def __init__(self) -> None:
        self.alarm = Alarm()
        self._heaps: dict[Urgency, list[tuple[float, int, Tracked]]] = {urgency: [] for urgency in Urgency}
        self._order = itertools.count()
        self._routine_at = 0.0

    def add(self, tracked: Tracked, urgency: Urgency) -> None:
        if tracked.urgency is None or urgency < tracked.urgency:
            tracked.urgency = urgency
            heapq.heappush(self._heaps[urgency], (tracked.looked_at, next(self._order), tracked))
            self.alarm.ring()

    def __bool__(self) -> bool:
        return any(self._heaps.values())

    def take(self, most: int) -> list[Tracked]:
        now = time.monotonic()
        taken: list[Tracked] = []
        for urgency, heap in self._heaps.items():
            before, routine = len(taken), urgency is Urgency.ROUTINE
            if routine:
                # Even on top of a full batch. Under a steady excess of news these would otherwise never be written,
                # and the entries that news has overtaken would pile up here.
                most = before + ROUTINE_AT_ONCE if now >= self._routine_at else 0
            while heap and len(taken) < most and heap[0][0] + GAPS[urgency] <= now:
                looked_at, _, tracked = heapq.heappop(heap)
                if (tracked.urgency, tracked.looked_at) == (urgency, looked_at) and not tracked.dropped:
                    tracked.urgency, tracked.looked_at = None, now
                    taken.append(tracked)
            if routine and len(taken) > before:
                self._routine_at = now + (len(taken) - before) / ROUTINE_A_SECOND
        return taken
