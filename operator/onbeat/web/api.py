"""An executor's API: reports and requests for its whole namespace.

It listens on loopback only. The way in is a port-forward, so Kubernetes RBAC decides who may use it.
Every call is `POST /NAME` with a JSON object of arguments, and can be repeated after a lost reply.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime
from functools import cache
from typing import Annotated, Any

import orjson
from aiohttp import web
from pydantic import Field, ValidationError, validate_call

from onbeat.schedule.plan import Slot
from onbeat.store.errors import Refused, StoreError, Unavailable
from onbeat.store.link import Link
from onbeat.store.reports import Reports, Row
from onbeat.store.reports.jobs import Filter
from onbeat.store.reports.runs import Only
from onbeat.store.requests import Requests
from onbeat.web.protocol import CLIENT_HEADER, PAGE, SMALL_PAGE
from onbeat.web.serving import bears, names_loopback, on_loopback, refusal, reply

Text = Annotated[str, Field(max_length=253, pattern=r"^[^\x00]*$")]
Number = Annotated[int, Field(ge=0, lt=2**63)]
Numbers = Annotated[list[Number], Field(max_length=PAGE)]
Limit = Annotated[int, Field(ge=1, le=PAGE)]
FewRows = Annotated[int, Field(ge=1, le=SMALL_PAGE)]
Seconds = Annotated[int, Field(ge=1, le=366 * 86400)]
Slots = Annotated[list[tuple[datetime, datetime | None, datetime | None, str]], Field(max_length=PAGE)]


class Calls:
    """Each public method is a call, and its signature is the call's schema."""

    def __init__(self, link: Link, namespace: str) -> None:
        self._reports, self._requests = Reports(link, namespace), Requests(link, namespace)

    async def runs(
        self, job: Text | None = None, only: Only = "all", before: Number | None = None, limit: Limit = PAGE
    ) -> list[Row]:
        return await self._reports.runs(job, only=only, before=before, limit=limit)

    async def find(self, runs: Numbers) -> list[Row]:
        return await self._reports.find(runs)

    async def items(self, run: Number, after: Number = 0, limit: Limit = PAGE) -> list[Row]:
        return await self._reports.items(run, after=after, limit=limit)

    async def attempts(self, run: Number, after: Number = 0, limit: FewRows = SMALL_PAGE) -> list[Row]:
        return await self._reports.attempts(run, after=after, limit=limit)

    async def job(self, job: Text) -> Row | None:
        return await self._reports.job(job)

    async def timeline(
        self,
        back: Seconds,
        step: Seconds,
        search: Text = "",
        only: Filter = "all",
        offset: Number = 0,
        limit: FewRows = 50,
    ) -> list[Row]:
        return await self._reports.timeline(back=back, step=step, search=search, only=only, offset=offset, limit=limit)

    async def calendars(self, names: list[Text]) -> list[Row]:
        return await self._reports.calendars(names)

    async def pulse(self) -> Row:
        return await self._reports.pulse()

    async def run(self, job: Text, key: Text) -> int:
        return await self._requests.run(job, key)

    async def backfill(self, job: Text, key: Text, slots: Slots) -> list[int]:
        return await self._requests.backfill(job, key, [Slot(*slot) for slot in slots])

    async def cancel(self, runs: Numbers) -> list[int]:
        return await self._requests.cancel(runs)

    async def dismiss(self, runs: Numbers) -> list[int]:
        return await self._requests.dismiss(runs)

    async def retry(self, run: Number) -> int:
        return await self._requests.retry(run)


@contextlib.asynccontextmanager
async def serve_api(link: Link, namespace: str, port: int, token: str | None) -> AsyncIterator[int]:
    """Serves while the context lasts, and gives the port."""
    calls = Calls(link, namespace)
    one_at_a_time = asyncio.Lock()  # the link's other connection stays free for firing and claims

    @cache
    def checked(name: str) -> Callable[..., Awaitable[Any]]:
        return validate_call(getattr(calls, name))  # type: ignore[no-any-return]

    async def handle(request: web.Request) -> web.Response:
        if not _is_from_a_client(request) or (token and not bears(request, token)):
            return refusal(403, "this API serves only the onbeat command")
        name = request.match_info["name"]
        if not hasattr(calls, name):
            return refusal(404, f"the executor does not know the call {name}: use the onbeat command of its version")
        try:
            arguments = dict(orjson.loads(await request.read()))
        except (ValueError, TypeError):
            return refusal(400, "the body must be a JSON object")
        try:
            async with one_at_a_time:
                return reply(await checked(name)(**arguments))
        except ValidationError as error:
            first = error.errors()[0]
            return refusal(400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
        except StoreError as error:
            return refusal({Refused: 409, Unavailable: 503}.get(type(error), 500), str(error))

    app = web.Application()
    app.router.add_post("/{name:[a-z]+}", handle)
    async with on_loopback(app, port) as bound:
        yield bound


def _is_from_a_client(request: web.Request) -> bool:
    """A browser's POST has an Origin. An `http` action, which shares this loopback, always sends Onbeat-Job."""
    headers = request.headers
    return names_loopback(request) and CLIENT_HEADER in headers and not ("Origin" in headers or "Onbeat-Job" in headers)
