"""One trial: jobs are applied in a namespace of their own, suffer the faults, end, and leave their evidence."""

import asyncio
import logging
import math
import time
from datetime import UTC, datetime

from onbeat.kube.client import MERGE_PATCH, Kube
from onbeat.kube.paths import custom
from tests.chaos.auditor import Auditor
from tests.chaos.evidence import ATTEMPTS, HISTORY, JOBS, UNFINISHED, Evidence, select
from tests.chaos.faults import Injector
from tests.chaos.outside import outside
from tests.chaos.workload import GROUP_LIMIT, Workload
from tests.support.eventually import eventually, eventually_async

log = logging.getLogger(__name__)

PATIENCE = 30  # seconds without progress after which what is left counts as stranded
LEFT = """
select (select count(*) from onbeat.runs where namespace = %(namespace)s)
    + (select count(*) from onbeat.jobs where namespace = %(namespace)s and cursor is not null)
"""


def run_trial(rig, namespace, script, *, seed, gap, pools, jobs=0, every_kind=True):
    """`pools` gives the replicas of each. Cheap jobs are added until there are `jobs`."""
    installation, api = rig.installation, rig.installation.api_server
    with outside(rig.directory / f"{namespace}.effects", rig.users_database.create_database(namespace)) as world:
        workload = Workload(world, pools)
        specs = (workload.every_kind() if every_kind else workload).fill(jobs).jobs
        api.apply(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}},
            _object(namespace, "outside", kind="Secret", apiVersion="v1", stringData={"uri": world.uri}),
            _object(namespace, "few", kind="ConcurrencyGroup", spec={"limit": GROUP_LIMIT}),
            *(_object(namespace, name, kind="ExecutorPool", spec={"replicas": n}) for name, n in pools.items()),
        )
        eventually(lambda: sum(pod.status.ready for pod in installation.executors(namespace)) == sum(pools.values()))
        pods = installation.executors(namespace)

        with Auditor(rig.store, namespace, pods) as auditor:
            began = asyncio.run(_write(api, namespace, specs, create=True))
            injector = Injector(rig, namespace, seed)
            injector.inject(script, gap)
            installation.check()
            installation.operator.check()
            end = math.floor(time.time())
            edits = {name: {"endTime": datetime.fromtimestamp(end, UTC).isoformat()} for name in specs}
            _, ended = asyncio.run(_write(api, namespace, edits, create=False))
            tables = _settled_tables(rig.store, namespace)
        crashes = [f"{pod.log} has a traceback" for pod in pods if "Traceback" in pod.log.read_text()]
        facts = (injector.faults, auditor.stalls, world.effects(), *tables, auditor.miscounted, crashes)
    api.kubectl("delete", "namespace", namespace, "--wait=false")
    return Evidence(specs, {"few": GROUP_LIMIT}, began, (end, ended), *facts)


def _object(namespace, name, **fields):
    return {"apiVersion": "onbeat.dev/v1alpha1", "metadata": {"namespace": namespace, "name": name}} | fields


async def _write(api, namespace, specs, create):
    """Gives a time before the first job was stored, and one after the last was. kubectl would send one at a time."""
    kube, jobs, room = await Kube.connect(str(api.kubeconfig)), custom("scheduledjobs"), asyncio.Semaphore(20)

    async def send(name, spec):
        async with room:
            if create:
                await kube.request(
                    "POST", jobs.path(namespace), _object(namespace, name, kind="ScheduledJob", spec=spec)
                )
            else:
                await kube.request("PATCH", jobs.path(namespace, name), {"spec": spec}, content_type=MERGE_PATCH)

    async def all_stored():
        for job in (await kube.request("GET", jobs.path(namespace)))["items"]:
            status = job.get("status", {})
            conditions = {each["type"]: each for each in status.get("conditions", ())}
            if "Stalled" in conditions:
                raise ValueError(conditions["Stalled"]["message"])
            assert status.get("observedGeneration") == job["metadata"]["generation"], job["metadata"]["name"]
            assert conditions["Ready"]["status"] == "True", conditions["Ready"]
        return True

    log.info("%s %d jobs", "creating" if create else "ending", len(specs))
    sent = time.time()
    try:
        await asyncio.gather(*(send(name, spec) for name, spec in specs.items()))
        await eventually_async(all_stored, timeout=120, interval=0.5)
    finally:
        await kube.close()
    return sent, time.time()


def _settled_tables(servers, namespace):
    log.info("waiting for the last runs")
    least, deadline = math.inf, math.inf
    with servers.connect() as store:
        while time.monotonic() < deadline and (left := store.execute(LEFT, {"namespace": namespace}).fetchone()[0]):
            if left < least:
                least, deadline = left, time.monotonic() + PATIENCE
            time.sleep(0.25)
        with store.transaction():
            store.execute("set transaction isolation level repeatable read")
            return [select(store, query, namespace) for query in (HISTORY, ATTEMPTS, JOBS, UNFINISHED)]
