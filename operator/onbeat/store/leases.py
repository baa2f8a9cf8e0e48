"""An executor's presence in the store: its heartbeat, the pool's lease, and word of the dead."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import NamedTuple

from psycopg.rows import args_row

from onbeat.store.link import Link, to_json

LEASE = 5.0  # seconds; lease() in the routines
QUICK = 4.0  # seconds after which a call on the path of a slot counts as lost; less than the lease
BEAT_TIMEOUT = 2.0


@dataclass(frozen=True)
class Identity:
    namespace: str
    pool: str
    id: str
    member: str
    pod: str
    pod_uid: str
    capacity: int


class Beat(NamedTuple):
    term: int | None  # None unless this executor leads
    lease_left: float
    known: datetime  # to pass to the next beat
    suspects: bool  # whether there may be something to recover
    stops: list[int] | None  # the runs whose attempts this executor has to stop
    predecessors: list[str] | None  # earlier executors of the same pod, for this one to bury


async def beat(link: Link, me: Identity, *, may_lead: bool, draining: bool, spare: int, known: datetime | None) -> Beat:
    (answer,) = await link.rows_as(
        args_row(Beat),
        "select * from onbeat_routines.beat(json_populate_record(null::onbeat.executors, %s::json), %s, %s)",
        [to_json(asdict(me) | {"draining": draining, "spare": spare}), may_lead, known],
        timeout=BEAT_TIMEOUT,
    )
    return answer


async def bury(link: Link, namespace: str, executors: Collection[str]) -> None:
    """Only on proof that their processes have ended."""
    await link.rows("select onbeat_routines.bury(%s, %s)", [namespace, list(executors)], timeout=BEAT_TIMEOUT)
