"""What the operator needs to take in many jobs, and what an executor needs to do nothing."""

import asyncio
import itertools
import time

import psutil

from benchmarks.drain import request
from benchmarks.figures import Figures
from benchmarks.lab import NAMESPACE, PATIENCE, Lab, Onbeat, create, jobs, megabytes, nightly, path_of
from onbeat.kube.client import Kube, Object
from tests.support.eventually import eventually

APPLYING, READY = "Applying them (s)", "Last apply to all Ready (s)"
EDIT, OPERATOR = "Edit in force (s)", "Operator's peak (MB)"
MEMORY, CORE, TRANSACTIONS = "Memory (MB)", "Share of a core (%)", "Transactions a second"


def is_ready(job: Object) -> bool:
    return any(
        (each["type"], each["status"]) == ("Ready", "True") for each in job.get("status", {}).get("conditions", ())
    )


async def all_ready(kube: Kube, path: str, count: int) -> float:
    ready: set[str] = set()
    changes = kube.follow(path)
    while len(ready) < count:
        change, seen = await anext(changes)
        ready.update(
            job["metadata"]["name"] for job in (seen["items"] if change == "LISTED" else [seen]) if is_ready(job)
        )
    return time.time()


async def _apply(onbeat: Onbeat, count: int) -> dict[str, list[float]]:
    (edited,), many = jobs(nightly(1), "edited"), jobs(nightly(count))
    await asyncio.to_thread(onbeat.create, [edited])
    kube, path = await Kube.connect(str(onbeat.server.kubeconfig)), path_of(edited, NAMESPACE)
    edits, memory = [], []

    async def keep_editing() -> None:
        query = "select priority from onbeat.jobs where namespace = %s and name = 'edited-0'"
        for priority in itertools.count(1):
            patch = {"spec": {"priority": priority}}
            await kube.read("PATCH", f"{path}/edited-0", patch, content_type="application/merge-patch+json")
            accepted = time.time()
            while await asyncio.to_thread(onbeat.store.value, query, NAMESPACE) != priority:
                await asyncio.sleep(0.02)
            edits.append(time.time() - accepted)
            memory.append(megabytes(onbeat.installation.operator.pid))
            if ready.done():
                return
            await asyncio.sleep(1)

    try:
        async with asyncio.timeout(PATIENCE), asyncio.TaskGroup() as tasks:
            ready = tasks.create_task(all_ready(kube, path, count + 1))
            tasks.create_task(keep_editing())
            began = time.time()
            await create(onbeat.server.kubeconfig, many)
            applied = time.time()
    finally:
        await kube.close()
    return {READY: [ready.result() - applied], APPLYING: [applied - began], EDIT: edits, OPERATOR: [max(memory)]}


def apply(lab: Lab, out: Figures) -> None:
    """10,000 ScheduledJobs with different schedules are created, 16 at a time, while a watch waits for each to be
    Ready. Meanwhile another job is edited about once a second; an edit is in force when the store has it. One round."""
    count = out.scaled(10_000)
    with lab.onbeat() as onbeat:
        onbeat.pool()
        out.add(f"{count:,} jobs applied", "onbeat", asyncio.run(_apply(onbeat, count)))


def idle(lab: Lab, out: Figures) -> None:
    """A pool's only executor, and so its leader, with 100 jobs that are not due. A round is 10 s. The operator is
    stopped, so that the store's transactions are the executor's alone. Memory is the resident set, and is read again
    once the executor has imported and run a function."""
    with lab.onbeat() as onbeat:
        onbeat.pool(1)
        onbeat.create(jobs(nightly(100)))
        onbeat.installation.stop_operator()
        onbeat.store.connection.execute("select pg_stat_force_next_flush()")
        (pod,) = onbeat.installation.executors()
        process, seconds = psutil.Process(pod.pid), out.scaled(10, 3)
        query = "select xact_commit + xact_rollback from pg_stat_database where datname = %s"
        readings = []
        for pause in (3, *[seconds] * out.rounds):
            time.sleep(pause)
            readings.append(
                (sum(process.cpu_times()[:2]) * 100, lab.admin.value(query, onbeat.store.connection.info.dbname))
            )
        core, transactions = (
            [(b - a) / seconds for a, b in itertools.pairwise(each)] for each in zip(*readings, strict=True)
        )
        row = {MEMORY: [megabytes(pod.pid)], CORE: core, TRANSACTIONS: transactions}
        request(onbeat, "job-0", 1)
        eventually(lab.stamps.take)
        out.add("An idle executor", "onbeat", row | {"After a run (MB)": [megabytes(pod.pid)]})
