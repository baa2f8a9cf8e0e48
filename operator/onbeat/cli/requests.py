"""`onbeat cancel`, `retry` and `dismiss`: requests about runs that exist."""

from typing import Annotated

import typer

from onbeat.cli.connecting import Context, Namespace, complete_job, with_client
from onbeat.cli.output import Format, Output, note
from onbeat.cli.run import Wait, see_through
from onbeat.cli.targets import current_job, find_run, known_job, run_id
from onbeat.cli.text import is_over, plural
from onbeat.kube.client import Object
from onbeat.web.client import Client
from onbeat.web.cluster import Problem
from onbeat.web.protocol import PAGE

Targets = Annotated[
    list[str], typer.Argument(metavar="RUN|JOB...", help="Ids of runs, or jobs.", autocompletion=complete_job)
]


def cancel(targets: Targets, output: Output = None, namespace: Namespace = None, context: Context = None) -> None:
    """Cancel runs, or all of a job's unfinished ones. A run under way ends once its attempt has stopped."""

    async def request(client: Client) -> None:
        runs = await _resolve(client, targets, "unfinished")
        for run in runs:
            if is_over(run):
                note(f"run {run['id']} of {run['job']} has already ended as {run['phase']}")
        # Newest first, so that no run starts in the place of one that was just cancelled.
        await _each_page(client, "cancel", [run for run in runs if not is_over(run)], "cancelled", output)

    with_client(namespace, context, request)


def dismiss(targets: Targets, output: Output = None, namespace: Namespace = None, context: Context = None) -> None:
    """Take runs, or all of a job's, off the list of dead letters. They stay in the history."""

    async def request(client: Client) -> None:
        await _each_page(client, "dismiss", _dead_letters(await _resolve(client, targets, "dead")), "dismissed", output)

    with_client(namespace, context, request)


def retry(
    targets: Targets,
    every: Annotated[bool, typer.Option("--all", help="All of a job's dead letters, oldest first.")] = False,
    wait: Wait = False,
    output: Output = None,
    namespace: Namespace = None,
    context: Context = None,
) -> None:
    """Run dead letters again, or a job's last one, and print the new runs' ids. Items that succeeded are left out."""

    async def request(client: Client) -> None:
        letters = _dead_letters(await _resolve(client, targets, "dead", only_last=not every))
        if not letters:
            raise Problem("there is nothing to retry: onbeat run starts a new run")
        for name in {letter["job"] for letter in letters}:
            await current_job(client, name)  # a retry often follows the edit that mends the job
        made = []
        for letter in reversed(letters):
            made.append(await client.call("retry", run=letter["id"]))
            if not output:
                print(made[-1])
            note(f"Retrying run {letter['id']} of {letter['job']} as run {made[-1]}")
        await see_through(client, made, output, wait=wait)

    with_client(namespace, context, request)


async def _resolve(client: Client, targets: list[str], only: str, *, only_last: bool = False) -> list[Object]:
    """Newest first. Every target is looked up before any is acted on, so a mistyped one changes nothing."""
    found: list[Object] = []
    for target in targets:
        if (wanted := run_id(target)) is not None:
            found.append(await find_run(client, wanted))
            continue
        name = (await known_job(client, target))["name"]
        runs = [run async for run in client.runs(name, only)]
        if not runs:
            note(f"{name} has no {'dead letters' if only == 'dead' else 'unfinished runs'}")
        elif only_last and len(runs) > 1:
            note(f"{name} has {plural(len(runs) - 1, 'older dead letter')}, which --all would retry too")
        found += runs[:1] if only_last else runs
    return sorted({run["id"]: run for run in found}.values(), key=lambda run: -run["id"])


def _dead_letters(runs: list[Object]) -> list[Object]:
    for run in runs:
        if run["parent"]:
            raise Problem(f"{run['id']} is an item: name its run, {run['parent']}")
        if not run["dead"]:
            why = "it was retried or dismissed" if run["phase"] in ("Failed", "Lost") else f"it is {run['phase']}"
            raise Problem(f"run {run['id']} is no dead letter, since {why}: see onbeat runs --dead")
    return runs


async def _each_page(client: Client, call: str, runs: list[Object], done: str, output: Format | None) -> None:
    say = note if output else print
    for start in range(0, len(runs), PAGE):
        page = runs[start : start + PAGE]
        taken = set(await client.call(call, runs=[run["id"] for run in page]))
        for run in page:
            say(f"run {run['id']} of {run['job']} {done if run['id'] in taken else 'had changed meanwhile'}")
    await see_through(client, [run["id"] for run in runs], output)
