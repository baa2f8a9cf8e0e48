"""What `onbeat doctor` looks at."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Literal, NamedTuple

from onbeat.cli.text import plural
from onbeat.kube.client import KubeError, Object
from onbeat.kube.paths import DEPLOYMENTS, EXECUTOR_POOLS, Resource
from onbeat.resources.names import SUSPENDED_UNTIL
from onbeat.web.client import Client
from onbeat.web.cluster import Cluster, Problem, condition, holds, is_observed

RELEASE = {"operator": DEPLOYMENTS, "postgres": Resource("apps/v1", "statefulsets")}
OPERATOR_LOG = "see that the operator runs and watches this namespace (the chart's watchNamespaces), and read its log"


class Finding(NamedTuple):
    level: Literal["ok", "note", "warning", "problem"]
    what: str
    fix: str = ""


async def release(cluster: Cluster) -> AsyncIterator[Finding]:
    """The chart's own workloads, which only someone with rights beyond one namespace can see."""
    for component, resource in RELEASE.items():
        selector = f"app.kubernetes.io/name=onbeat,app.kubernetes.io/component={component}"
        try:
            found = (await cluster.kube.list(resource.path(), {"labelSelector": selector}))["items"]
        except KubeError as error:
            if error.status != 403:
                raise
            yield Finding("note", "Your role does not show the operator, so it is judged by the jobs' status")
            return
        if not found and component == "operator":
            yield Finding("note", "No Deployment of the chart runs the operator, so it is judged by the jobs' status")
        for each in found:
            name, namespace = each["metadata"]["name"], each["metadata"]["namespace"]
            ready, wanted = each.get("status", {}).get("readyReplicas", 0), each["spec"]["replicas"]
            what = f"The {component} {namespace}/{name} has {ready} of {plural(wanted, 'pod')} ready"
            look = f"kubectl -n {namespace} describe pods -l {selector}, and the same with logs"
            if not wanted:
                yield Finding("problem", what, f"kubectl -n {namespace} scale {resource.plural}/{name} --replicas 1")
            elif ready < wanted:
                yield Finding("warning" if ready else "problem", what, look)
            else:
                yield Finding("ok", what)


def jobs(found: Sequence[Object], namespace: str) -> Iterator[Finding]:
    """Jobs with the same trouble share a finding."""
    names = defaultdict(list)
    for job in found:
        for trouble in _troubles(job, namespace):
            names[trouble].append(job["metadata"]["name"])
    if ready := sum(is_observed(job) and holds(job, "Ready") for job in found):
        yield Finding("ok", f"{ready:,} of {plural(len(found), 'job')} Ready")
    for trouble, its in names.items():
        some = ", ".join(its[:3]) + (f" and {len(its) - 3:,} more" if len(its) > 3 else "")
        yield Finding(trouble.level, f"{some}: {trouble.what}", trouble.fix.replace("JOB", its[0]))


def _troubles(job: Object, namespace: str) -> Iterator[Finding]:
    if not is_observed(job):
        yield Finding("problem", "the operator has not handled the spec as it now is", OPERATOR_LOG)
    elif holds(job, "Stalled"):
        yield Finding("problem", f"Stalled: {condition(job, 'Stalled')['message']}", "edit the manifest and apply it")
    elif not holds(job, "Ready"):
        cause = condition(job, "Ready").get("message", "")
        yield Finding("problem", f"not Ready: {cause}", f"mend that cause; see kubectl -n {namespace} describe sj JOB")
    if holds(job, "Overdue"):
        yield Finding("warning", "no success within expectSuccessWithin", f"onbeat runs JOB -n {namespace}")
    if condition(job, "LastRunSucceeded").get("status") == "False":
        yield Finding("warning", "the last run did not succeed", f"onbeat logs JOB -n {namespace}")
    if job["metadata"].get("annotations", {}).get(SUSPENDED_UNTIL) == "forever":
        yield Finding("note", "suspended with no end", f"onbeat resume JOB -n {namespace}")


async def executors(cluster: Cluster) -> AsyncIterator[Finding]:
    namespace = cluster.namespace
    for pool in await cluster.objects(EXECUTOR_POOLS):
        name, replicas = pool["metadata"]["name"], pool.get("spec", {}).get("replicas")
        scale = f"kubectl -n {namespace} scale executorpool {name} --replicas 2"
        if replicas == 0:
            yield Finding("problem", f"pool {name} has no executors", scale)
        elif not holds(pool, "Ready"):
            cause = condition(pool, "Ready").get("message") or "the operator has not handled it"
            yield Finding("problem", f"pool {name} is not Ready: {cause}", f"kubectl -n {namespace} get events")
        elif pool["status"].get("replicas") == 1:
            yield Finding("warning", f"pool {name} has one executor, so its slots are late whenever that stops", scale)
    pods = [pod for pod in await cluster.executors() if "deletionTimestamp" not in pod["metadata"]]
    for pod in pods:
        if not holds(pod, "Ready"):
            name = pod["metadata"]["name"]
            yield Finding("warning", f"executor {name} is not ready", f"kubectl -n {namespace} describe pod {name}")
    if pods:
        async for finding in _store(cluster):
            yield finding


async def _store(cluster: Cluster) -> AsyncIterator[Finding]:
    """As the executors see it, which holds even when the operator is down and status is old."""
    client, namespace = Client(cluster), cluster.namespace
    client.patience = 2
    try:
        pulse = await client.call("pulse")
    except KubeError as error:
        yield Finding("problem", f"no executor can be asked: {cluster.explain(error)}")
        return
    except Problem as problem:
        what = f"the store can't be read: {str(problem).partition('; onbeat doctor')[0]}"
        yield Finding(
            "problem", what, f"kubectl -n {namespace} logs -l onbeat.dev/pool; check Postgres and the network"
        )
        return
    finally:
        await client.close()
    yield Finding("ok", "the executors reach the store")
    for pool in pulse["pools"]:
        live = [each for each in pulse["executors"] if each["pool"] == pool and not each["silent"]]
        if leader := next((each["pod"] for each in live if each["leader"]), None):
            yield Finding("ok", f"pool {pool} has {plural(len(live), 'executor')}, led by {leader}")
        else:
            fix = f"kubectl -n {namespace} describe executorpools"
            yield Finding("problem", f"pool {pool} has no leader, so none of its slots fire", fix)
        if live and all(each["running"] >= each["capacity"] for each in live):
            yield Finding("warning", f"pool {pool} is full", "raise its replicas or maxConcurrentRuns")
    if pulse["dead"]:
        fix = f"onbeat runs --dead -n {namespace}, then onbeat retry or onbeat dismiss"
        yield Finding("warning", plural(pulse["dead"], "dead letter"), fix)
