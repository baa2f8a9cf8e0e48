"""`onbeat suspend` and `resume`. They set an annotation, which GitOps self-healing leaves alone."""

import asyncio
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from onbeat.cli.connecting import Context, Namespace, complete_job, job_name, with_client
from onbeat.cli.output import note
from onbeat.kube.client import MERGE_PATCH, KubeError, Object
from onbeat.resources.names import SUSPENDED_UNTIL
from onbeat.schedule.duration import parse_duration
from onbeat.schedule.errors import ScheduleError
from onbeat.schedule.instants import format_time
from onbeat.web.client import Client
from onbeat.web.cluster import SCHEDULED_JOBS, Cluster, Problem

Jobs = Annotated[
    list[str] | None, typer.Argument(metavar="[JOB]...", help="The ScheduledJobs.", autocompletion=complete_job)
]
Selector = Annotated[str | None, typer.Option("--selector", "-l", help="The jobs with these labels.")]
Every = Annotated[bool, typer.Option("--all", help="All jobs of the namespace.")]
Everywhere = Annotated[bool, typer.Option("--all-namespaces", "-A", help="The jobs of all namespaces.")]

AT_ONCE = 16


def suspend(
    jobs: Jobs = None,
    duration: Annotated[str | None, typer.Option("--for", help="Resume by itself after this, such as 2h.")] = None,
    selector: Selector = None,
    every: Every = False,
    everywhere: Everywhere = False,
    namespace: Namespace = None,
    context: Context = None,
) -> None:
    """Let jobs' slots pass as Skipped. Runs under way go on, and requests still run."""

    async def annotate(client: Client) -> None:
        until = "forever" if duration is None else _time_after(duration)
        await _annotate(client.cluster, await _chosen(client.cluster, jobs, selector, every, everywhere), until)

    with_client(namespace, context, annotate)


def resume(
    jobs: Jobs = None,
    selector: Selector = None,
    every: Every = False,
    everywhere: Everywhere = False,
    namespace: Namespace = None,
    context: Context = None,
) -> None:
    """Undo `onbeat suspend`. The slots that were skipped are not run."""

    async def annotate(client: Client) -> None:
        await _annotate(client.cluster, await _chosen(client.cluster, jobs, selector, every, everywhere), None)

    with_client(namespace, context, annotate)


def _time_after(duration: str) -> str:
    try:
        length = parse_duration(duration)
    except ScheduleError as error:
        raise Problem(f"--for: {error}") from None
    return format_time((datetime.now(UTC) + length + timedelta(seconds=0.5)).replace(microsecond=0))


async def _chosen(
    cluster: Cluster, names: list[str] | None, selector: str | None, every: bool, everywhere: bool
) -> list[Object]:
    # An empty selector, as from an unset shell variable, must not come to mean every job.
    if bool(names) == bool(selector or every or everywhere) or selector == "":
        raise Problem("either name jobs, or choose them with -l LABELS, --all or -A")
    if names:
        return [await cluster.existing_job(job_name(name)) for name in names]
    path = SCHEDULED_JOBS.path(None if everywhere else cluster.namespace)
    found: list[Object] = (await cluster.kube.list(path, {"labelSelector": selector or ""}))["items"]
    if not found:
        raise Problem("no ScheduledJob matches: see kubectl get sj --show-labels, or use -n")
    return found


async def _annotate(cluster: Cluster, jobs: list[Object], until: str | None) -> None:
    """Goes on past a job that is refused, since in an emergency the others matter as much."""
    room = asyncio.Semaphore(AT_ONCE)
    done = "resumed" if until is None else "suspended" if until == "forever" else f"suspended until {until}"

    async def one(job: Object) -> bool:
        metadata = job["metadata"]
        name = f"{metadata['namespace']}/{metadata['name']}"
        if metadata.get("annotations", {}).get(SUSPENDED_UNTIL) != until:
            path = SCHEDULED_JOBS.path(metadata["namespace"], metadata["name"])
            patch = {"metadata": {"annotations": {SUSPENDED_UNTIL: until}}}
            try:
                async with room:
                    await cluster.kube.request("PATCH", path, patch, content_type=MERGE_PATCH)
            except KubeError as error:
                note(f"error: {name}: {cluster.explain(error)}")
                return False
        if until is None and job["spec"].get("suspend"):
            print(f"{name} stays suspended by spec.suspend: set that to false in its manifest")
        else:
            print(f"{name} {done}")
        return True

    if not all(await asyncio.gather(*map(one, jobs))):
        raise typer.Exit(1)
