"""`onbeat logs`."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

import typer

from onbeat.cli.connecting import Context, Namespace, complete_job, with_client
from onbeat.cli.output import Output, emit, note
from onbeat.cli.targets import find_run, known_job, run_id
from onbeat.cli.text import harmless, is_over, one_line, verdict
from onbeat.kube.client import Object
from onbeat.web.client import LONG_PATIENCE, Client
from onbeat.web.cluster import Problem
from onbeat.web.protocol import PAGE, SMALL_PAGE

CUT = "…"  # starts output whose beginning was dropped


def logs(
    target: Annotated[
        str,
        typer.Argument(metavar="RUN|JOB", help="A run's id, or a job for its last run.", autocompletion=complete_job),
    ],
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the run ends.")] = False,
    output: Output = None,
    namespace: Namespace = None,
    context: Context = None,
) -> None:
    """Show the output of a run's attempts and items, and how each ended."""

    async def show(client: Client) -> None:
        wanted = run_id(target)
        run = await _last_run(client, target) if wanted is None else await find_run(client, wanted)
        if follow:
            client.patience = LONG_PATIENCE
        if not output:
            await Printer(client).show(run, follow=follow)
            return
        while follow and not is_over(run):
            await asyncio.sleep(0.5)
            run = await find_run(client, run["id"])
        items = [await _with_attempts(client, item) async for item in _items(client, run)]
        emit(await _with_attempts(client, run) | {"items": items}, output)

    with_client(namespace, context, show)


class Printer:
    """Output goes to standard output, and what onbeat has to say about it to standard error."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._mid_line = False

    async def show(self, run: Object, *, follow: bool) -> None:
        """Items come one after another, in their order, so that their output is never mixed."""
        name = f"run {run['id']} of {run['job']}" if run["item"] is None else f"item {run['item']!r} ({run['id']})"
        if run["item"] is not None:
            self._note(f"--- {name}")
        done, shown, items_shown, waiting_for = 0, "", False, None
        while True:
            # The run was read first, so if it is over, these attempts are its last.
            async for attempt in _attempts(self._client, run["id"], done):
                text = attempt["output"] or ""
                self._write(added(shown, text))
                shown = text
                if attempt["phase"] == "Running":
                    break
                done, shown = attempt["number"], ""
                if attempt["result"] not in (None, "null") and run["items"] is None:
                    self._note(f"result: {attempt['result']}")
                if attempt["completionTime"] not in (None, run["completionTime"]):
                    self._note(f"attempt {done}: {verdict(attempt | {'count': 1})}")
            if run["items"] and not items_shown:
                async for item in _items(self._client, run):
                    # It may well have ended while those before it were followed.
                    outdated = follow and not is_over(item)
                    await self.show(await find_run(self._client, item["id"]) if outdated else item, follow=follow)
                items_shown = True
            if is_over(run) or not follow:
                self._note(f"{name}: {verdict(run)}")
                return
            if run["phase"] == "Pending" and waiting_for != run["reason"]:
                waiting_for = run["reason"]
                self._note(f"{name}: {verdict(run)}")
            await asyncio.sleep(0.4)
            run = await find_run(self._client, run["id"])

    def _write(self, text: str) -> None:
        if text:
            print(harmless(text), end="", flush=True)
            self._mid_line = not text.endswith("\n")

    def _note(self, message: str) -> None:
        if self._mid_line:
            print(flush=True)
            self._mid_line = False
        note(one_line(message))


def added(old: str, new: str) -> str:
    """What `new` has after `old`. Each is the end of the same output, and the two may overlap in part or not at all."""
    # A character that was cut in two has been completed since.
    old = old.removesuffix("\ufffd") if not new.startswith(old) else old
    if new.startswith(old):
        return new[len(old) :]
    tail = new.removeprefix(CUT)
    overlap = next((size for size in range(min(len(old), len(tail)), 7, -1) if old.endswith(tail[:size])), 0)
    return tail[overlap:] if overlap else f"\n{new}"


async def _last_run(client: Client, text: str) -> Object:
    """The last that has started, or else one that waits to."""
    name, pending = (await known_job(client, text))["name"], None
    async for run in client.runs(name):
        if run["attempts"]:
            return run
        if not is_over(run):
            pending = run
    if pending is None:
        raise Problem(
            f"{name} has no run that has started: see onbeat runs {name}, or start one with onbeat run {name}"
        )
    return pending


async def _attempts(client: Client, run: int, after: int = 0) -> AsyncIterator[Object]:
    while True:
        page = await client.call("attempts", run=run, after=after, limit=SMALL_PAGE)
        for attempt in page:
            yield attempt
        if len(page) < SMALL_PAGE:
            return
        after = page[-1]["number"]


async def _items(client: Client, run: Object) -> AsyncIterator[Object]:
    after = 0
    while run["items"] and (page := await client.call("items", run=run["id"], after=after, limit=PAGE)):
        for item in page:
            yield item
        after = page[-1]["id"]


async def _with_attempts(client: Client, run: Object) -> Object:
    return run | {"attempts": [attempt async for attempt in _attempts(client, run["id"])]}
