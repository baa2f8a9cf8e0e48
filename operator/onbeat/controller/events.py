"""Kubernetes Events, made from changes of status."""

import asyncio
import hashlib
import logging
import time
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from onbeat.controller.conditions import by_type, stamp
from onbeat.controller.tracked import Tracked
from onbeat.kube.client import MERGE_PATCH, Kube, KubeError, Object
from onbeat.kube.paths import EVENTS
from onbeat.resources.names import API_VERSION

log = logging.getLogger(__name__)

EVENTS_A_SECOND = 5
REPEAT_AFTER = 60
MOST_WAITING = 1000
# The status that each condition has when all is well.
WELL = {"Ready": "True", "LastRunSucceeded": "True", "Overdue": "False"}
QUIET_REASONS = ("PoolStarting",)


@dataclass
class Notice:
    subject: Tracked
    reason: str
    message: str
    warning: bool
    count: int = 1


class Events:
    """One Event for each object and reason, whose count grows. Past the limits, status still says it all."""

    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._waiting: dict[bool, dict[str, Notice]] = {True: {}, False: {}}  # warnings first
        self._sent_at: dict[str, float] = {}

    def tell(self, subject: Tracked, old: Object, new: Object) -> None:
        before, after = by_type(old), by_type(new)
        dead: Counter[str] = Counter(new.get("totals")) - Counter(old.get("totals"))
        for name in WELL.keys() & after.keys():
            was, now = before.get(name, {}), after[name]
            well, reason = now["status"] == WELL[name], now["reason"]
            changed = was.get("reason") != reason or (reason == "InvalidSpec" and was["message"] != now["message"])
            if name == "LastRunSucceeded":
                changed, reason = changed or (not well and bool(dead["failed"] + dead["lost"])), f"Run{reason}"
            if changed and reason not in QUIET_REASONS and (was or not well or name == "Ready"):
                self._add(Notice(subject, reason, now["message"], warning=not well))

    def _add(self, notice: Notice) -> None:
        seen, waiting = notice.subject.seen, self._waiting[notice.warning]
        name = f"{seen.name}.{hashlib.sha256(f'{seen.uid}/{notice.reason}'.encode()).hexdigest()[:16]}"
        if name in waiting:
            notice.count += waiting[name].count
        if name in waiting or len(waiting) < MOST_WAITING:
            waiting[name] = notice

    async def run(self) -> None:
        while True:
            await asyncio.sleep(1 / EVENTS_A_SECOND)
            now = time.monotonic()
            self._sent_at = {name: at for name, at in self._sent_at.items() if now - at < REPEAT_AFTER}
            due = ((each, name) for each in self._waiting.values() for name in each if name not in self._sent_at)
            if found := next(due, None):
                waiting, name = found
                self._sent_at[name] = now
                try:
                    await self._send(name, waiting.pop(name))
                except KubeError as error:
                    log.debug("cannot record an Event: %s", error)

    async def _send(self, name: str, notice: Notice) -> None:
        seen, now = notice.subject.seen, stamp(datetime.now(UTC))
        if notice.subject.dropped:
            return
        event: Object = {"message": notice.message[:1024], "lastTimestamp": now, "count": notice.count}
        if earlier := await self._kube.get(path := EVENTS.path(seen.namespace, name)):
            event["count"] += earlier.get("count", 0)
            await self._kube.read("PATCH", path, event, content_type=MERGE_PATCH)
            return
        subject = {"apiVersion": API_VERSION, "kind": seen.kind.name, "uid": seen.uid}
        event |= {
            "metadata": {"name": name},
            "involvedObject": subject | {"namespace": seen.namespace, "name": seen.name},
            "type": "Warning" if notice.warning else "Normal",
            "reason": notice.reason,
            "source": {"component": "onbeat"},
            "firstTimestamp": now,
        }
        await self._kube.read("POST", EVENTS.path(seen.namespace), event)
