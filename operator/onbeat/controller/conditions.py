"""Conditions, as kstatus reads them."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from onbeat.kube.client import Object
from onbeat.schedule.instants import format_time

LONGEST_MESSAGE = 2000


class Cause(NamedTuple):
    reason: str
    message: str


SUPERSEDED = Cause(
    "Superseded",
    "Another cluster that shares the store changed this object later, and its spec is in force instead, suspension "
    "included. Apply the same spec in every cluster, or edit this one to put it in force.",
)

Findings = dict[str, tuple[bool, Cause]]  # by the condition's type


def stamp(time: datetime | None) -> str | None:
    return format_time(time.replace(microsecond=0)) if time else None


def readiness(stalled: Cause | None, obstacle: Cause | None, otherwise: Cause) -> Findings:
    """kstatus takes the mere presence of a true Stalled for failure, so it is left out when it does not hold."""
    if stalled:
        return {"Ready": (False, stalled), "Stalled": (True, stalled)}
    return {"Ready": (obstacle is None, obstacle or otherwise)}


def by_type(status: Mapping[str, list[Object]]) -> dict[str, Object]:
    return {each["type"]: each for each in status.get("conditions", ())}


def conditions(findings: Findings, old_status: Object, generation: int, now: datetime) -> Object:
    """The part of a status that all kinds share."""
    old, listed = by_type(old_status), []
    for name, (holds, cause) in findings.items():
        unchanged = old.get(name, {}).get("status") == str(holds)
        listed.append(
            {
                "type": name,
                "status": str(holds),
                "reason": cause.reason,
                "message": cause.message[:LONGEST_MESSAGE],
                "lastTransitionTime": old[name]["lastTransitionTime"] if unchanged else stamp(now),
                "observedGeneration": generation,
            }
        )
    return {"observedGeneration": generation, "conditions": listed}


def without_nulls(fields: Object) -> Object:
    return {name: value for name, value in fields.items() if value is not None}
