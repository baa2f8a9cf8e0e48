"""`onbeat run`, and waiting for what a request made."""

import asyncio
import secrets
import time
from typing import Annotated

import typer

from onbeat.cli.connecting import Context, Job, Namespace, with_client
from onbeat.cli.output import Format, Output, note
from onbeat.cli.runs import emit_runs
from onbeat.cli.targets import current_job, find_runs
from onbeat.cli.text import is_over, plural, verdict
from onbeat.kube.client import Object
from onbeat.web.client import LONG_PATIENCE, Client
from onbeat.web.cluster import Problem
from onbeat.web.protocol import PAGE

Wait = Annotated[bool, typer.Option("--wait", help="Wait for the end, and exit with 1 unless it is a success.")]


def run(
    job: Job, wait: Wait = False, output: Output = None, namespace: Namespace = None, context: Context = None
) -> None:
    """Run a job now, and print the run's id. The run waits for room under the job's limits."""

    async def request(client: Client) -> None:
        name = (await current_job(client, job))["name"]
        made = await client.call("run", job=name, key=secrets.token_hex(16))
        if not output:
            print(made, flush=True)
        if not wait:
            note(f"Requested run {made} of {name}. To watch it: onbeat logs -f {made} -n {client.cluster.namespace}")
        await see_through(client, [made], output, wait=wait)

    with_client(namespace, context, request)


async def see_through(client: Client, ids: list[int], output: Format | None, *, wait: bool = False) -> None:
    """What `--wait` and `-o` ask for, once a request has been made. The runs are printed also when they have failed."""
    succeeded = not wait or await _wait_for(client, ids)
    if output:
        emit_runs(await find_runs(client, ids), output)
    if not succeeded:
        raise typer.Exit(1)


async def _wait_for(client: Client, ids: list[int]) -> bool:
    """Tells how the runs are getting on, and gives whether all succeeded."""
    client.patience = LONG_PATIENCE
    left, failed, unseen, told, started = ids, 0, 0, "", time.monotonic()
    while left:
        waited = time.monotonic() - started
        await asyncio.sleep(min(0.03 + waited / 10, 0.5))
        found, later = await _foremost(client, left)
        unseen += len(left) - len(found) - len(later)
        left = [each["id"] for each in found if not is_over(each)] + later
        for each in found:
            if is_over(each) and each["phase"] != "Succeeded":
                failed += 1
                where = f"onbeat logs {each['id']} -n {client.cluster.namespace}"
                note(f"run {each['id']} of {each['job']}: {verdict(each)}\nIts output: {where}")
        if len(ids) > 1:
            progress = f"{len(ids) - len(left):,} of {plural(len(ids), 'run')} ended, {failed:,} without success"
        elif found and not failed:
            progress = f"run {ids[0]} of {found[0]['job']}: {verdict(found[0])}"
        else:
            break
        if progress != told and (waited > 1 or not left):
            note(told := progress)
    if unseen:
        raise Problem(f"{plural(unseen, 'run')} ended and left the history unseen: raise the job's runHistoryLimit")
    return not failed


async def _foremost(client: Client, ids: list[int]) -> tuple[list[Object], list[int]]:
    """The runs up to a whole page that has yet to start, and the ids behind it, which wait their turn."""
    found: list[Object] = []
    for start in range(0, len(ids), PAGE):
        page = await find_runs(client, ids[start : start + PAGE])
        found += page
        if sum(each["phase"] == "Pending" for each in page) == PAGE:
            return found, ids[start + PAGE :]
    return found, []
