"""`onbeat doctor`."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from typing import Annotated

import typer

from onbeat.cli import checks
from onbeat.cli.checks import Finding
from onbeat.cli.connecting import Context, Namespace, with_client
from onbeat.cli.text import one_line, plural
from onbeat.web.client import Client
from onbeat.web.cluster import SCHEDULED_JOBS, Cluster

COLOURS = {"ok": "green", "note": "blue", "warning": "yellow", "problem": "red"}


def doctor(
    everywhere: Annotated[bool, typer.Option("--all-namespaces", "-A", help="Each namespace that has jobs.")] = False,
    namespace: Namespace = None,
    context: Context = None,
) -> None:
    """Check the installation and a namespace's jobs, and name each fix. Exits with 1 if there is a problem."""

    async def examine(client: Client) -> Counter[str]:
        levels: Counter[str] = Counter()
        async for finding in _findings(client.cluster, everywhere):
            levels[finding.level] += 1
            typer.echo(f"{typer.style(finding.level.ljust(8), fg=COLOURS[finding.level])} {one_line(finding.what)}")
            if finding.fix:
                typer.echo(f"{'':8} fix: {one_line(finding.fix)}")
        return levels

    levels = with_client(namespace, context, examine)
    print(f"\n{plural(levels['problem'], 'problem')}, {plural(levels['warning'], 'warning')}")
    if levels["problem"]:
        raise typer.Exit(1)


async def _findings(cluster: Cluster, everywhere: bool) -> AsyncIterator[Finding]:
    jobs = (await cluster.kube.list(SCHEDULED_JOBS.path(None if everywhere else cluster.namespace)))["items"]
    yield Finding("ok", f"The API server at {cluster.kube.configuration.host} knows ScheduledJobs")
    async for finding in checks.release(cluster):
        yield finding
    if not jobs:
        yield Finding("note", f"There is no ScheduledJob in {'any namespace' if everywhere else cluster.namespace}")
    by_namespace = defaultdict(list)
    for job in jobs:
        by_namespace[job["metadata"]["namespace"]].append(job)
    for cluster.namespace, own in sorted(by_namespace.items()):
        for finding in [*checks.jobs(own, cluster.namespace), *[each async for each in checks.executors(cluster)]]:
            yield finding._replace(what=f"{cluster.namespace}: {finding.what}")
