"""The server behind `onbeat ui`: static files for anyone on this machine, and data for whoever has the secret."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime, timedelta
from importlib import resources
from pathlib import PurePath
from typing import Any

import orjson
from aiohttp import web

from onbeat.kube.client import KubeError, Object
from onbeat.schedule.errors import ScheduleError
from onbeat.schedule.rule import Rule
from onbeat.schedule.words import describe
from onbeat.web.client import Client
from onbeat.web.cluster import Problem
from onbeat.web.coming import calendars_of, coming
from onbeat.web.serving import bears, names_loopback, refusal, reply
from onbeat.web.troubles import Survey, troubles

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
PASSED_ON = ("runs", "find", "items", "attempts", "run", "cancel", "retry", "dismiss")


class Views:
    """The calls that add to what an executor says."""

    def __init__(self, client: Client, survey: Survey) -> None:
        self._client, self._survey = client, survey

    async def pulse(self) -> Object:
        cluster = self._client.cluster
        added = {"namespace": cluster.namespace, "context": cluster.context, "troubles": self._survey.summary()}
        return {**await self._client.call("pulse"), **added}

    async def timeline(self, now: float, ahead: int, step: int, **page: object) -> list[Object]:
        jobs: list[Object] = await self._client.call("timeline", step=step, **page)
        await self._add_schedules(jobs, now, ahead, step)
        return [job | {"troubles": self._survey.of(job["name"])} for job in jobs]

    async def job(self, job: str, now: float) -> Object:
        found: Object | None = await self._client.call("job", job=job)
        applied = await self._client.cluster.job(job)
        wrong = troubles(applied) if applied else {}
        if found is None:
            why = next(iter(wrong.values()), "see kubectl get sj")
            raise Problem(f"the store has no job {job}: {why}")
        await self._add_schedules([found], now, 0, 1)
        return found | {"troubles": wrong}

    async def _add_schedules(self, jobs: list[Object], now: float, ahead: int, step: int) -> None:
        start = datetime.fromtimestamp(now).astimezone()
        rules = [Rule.from_json(job["rule"]) for job in jobs]
        calendars = await calendars_of(self._client, rules)
        for job, rule in zip(jobs, rules, strict=True):
            job["coming"] = coming(job, calendars, start, start + timedelta(seconds=ahead), step)
            job |= {"schedules": rule.schedules, "timeZone": rule.time_zone, "words": describe(rule)}


def dashboard(client: Client, secret: str) -> web.Application:
    """The secret travels in a header. A cookie would also go to every other port of this machine."""
    files = {each.name: each.read_bytes() for each in (resources.files(__package__) / "static").iterdir()}
    survey = Survey(client.cluster)
    views = Views(client, survey)
    own: dict[str, Callable[..., Awaitable[Any]]] = {"pulse": views.pulse, "timeline": views.timeline, "job": views.job}

    @web.middleware
    async def guard(request: web.Request, handler: Callable[[web.Request], Awaitable[Any]]) -> web.StreamResponse:
        origin = f"http://{request.headers.get('Host')}"
        if not names_loopback(request) or request.headers.get("Origin", origin) != origin:
            return refusal(403, "open the address that onbeat ui printed")
        response: web.StreamResponse = await handler(request)
        response.headers.update(HEADERS)
        return response

    async def file(request: web.Request) -> web.Response:
        name = request.match_info["name"] or "index.html"
        if name not in files:
            return refusal(404, "there is no such page")
        return web.Response(body=files[name], content_type=TYPES[PurePath(name).suffix], charset="utf-8")

    async def call(request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if not bears(request, secret):
            return refusal(401, "open the address that onbeat ui printed, with its secret")
        if name not in (*own, *PASSED_ON):
            return refusal(404, "there is no such call")
        try:
            arguments = orjson.loads(await request.read())
            return reply(await (own[name](**arguments) if name in own else client.call(name, **arguments)))
        except (Problem, ScheduleError) as problem:
            return refusal(502, str(problem))
        except KubeError as error:
            if error.status == 401:
                with contextlib.suppress(Problem):  # the page already says to sign in again
                    await client.cluster.sign_in()
            return refusal(502, client.cluster.explain(error))
        except (ValueError, TypeError):
            return refusal(400, "the call's arguments are wrong")

    async def surveying(_: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(survey.run())
        yield
        task.cancel()

    app = web.Application(middlewares=[guard])
    app.cleanup_ctx.append(surveying)
    app.router.add_post("/api/{name}", call)
    app.router.add_get("/{name:[^/]*}", file)
    return app
