"""Every executor's calls: taking attempts, and reporting on them. Each can be repeated after a lost reply."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, NotRequired, TypedDict

from onbeat.store.leases import QUICK, Identity
from onbeat.store.link import Link, to_json


class Claimed(NamedTuple):
    """A `claimed` of the routines. Up to `age`, the fields are those of an action's `Attempt`, in its order."""

    job: str
    id: int
    number: int
    request: str | None
    schedule: str | None
    slot: int
    fired: int
    previous_slot: int | None
    next_slot: int | None
    item: str | None
    previous_result: str | None
    upstream: dict[str, str] | None
    owner_uid: str | None
    adopted: bool
    handle: str | None
    age: float
    spec: str
    failures: int
    stop: str | None
    items: list[str] | None
    late: float | None  # seconds since it was due; only for a run's first attempt


class Claims(NamedTuple):
    rows: list[Claimed]
    wait: float | None  # seconds until a group's rate allows more


class Result(TypedDict):
    """An `ending` of the routines. One NUL or lone surrogate in its texts would fail a whole batch."""

    id: int
    claim: int
    phase: Literal["Succeeded", "Failed", "Lost", "Cancelled", "Interrupted", "Released", "Fanned"]
    reason: str
    message: NotRequired[str]
    result: NotRequired[str]
    output: NotRequired[str]
    retry_in: NotRequired[float]  # with Failed: try again after this many seconds
    items: NotRequired[list[str]]


class Note(TypedDict):
    """News of an attempt that goes on."""

    id: int
    claim: int
    handle: NotRequired[str]
    output: NotRequired[str]


@dataclass(frozen=True)
class Claiming:
    link: Link
    me: Identity

    async def claim(self, token: int, most: int, since: datetime | None, known: datetime | None = None) -> Claims:
        """Each new claim needs a greater token. Runs that became ready before `since` are overlooked."""
        query = "select * from onbeat_routines.claim(%s, %s, %s, %s, coalesce(%s, timestamptz '-infinity'), %s)"
        rows = await self.link.rows(query, [self.me.namespace, self.me.id, token, most, since, known], timeout=QUICK)
        wait = rows.pop()[-1] if rows and rows[-1][0] is None else None
        return Claims(list(map(Claimed._make, rows)), wait)

    async def specs(self, digests: Collection[str]) -> dict[str, str]:
        query = """
            select u.digest, (select body from onbeat.specs s where s.namespace = %s and s.digest = u.digest)
            from unnest(%b::text[]) u (digest)
        """
        return dict(await self.link.rows(query, [self.me.namespace, list(digests)], timeout=QUICK))

    async def finish(self, notes: Sequence[Note], results: Sequence[Result]) -> list[int]:
        """Gives the runs whose results were fenced."""
        query = "select onbeat_routines.finish(%s, %s, %s::json, %s::json)"
        params = [self.me.namespace, self.me.id, to_json(notes) if notes else None, to_json(results)]
        return list(await self.link.value(query, params))

    async def disown(self, last_claim: int, held: Collection[int]) -> None:
        """Gives up whatever the store thinks that this executor got up to `last_claim`, but for the runs `held`."""
        query = "select onbeat_routines.disown(%s, %s, %s, %b::bigint[])"
        await self.link.rows(query, [self.me.namespace, self.me.id, last_claim, list(held)])

    async def unfinished(self, runs: Collection[int]) -> set[int]:
        query = """
            select u.id from unnest(%b::bigint[]) u (id)
            where (select true from onbeat.runs r where r.namespace = %s and r.id = u.id)
        """
        return {run for (run,) in await self.link.rows(query, [list(runs), self.me.namespace])}
