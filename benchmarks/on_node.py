"""What kubelet.py runs in the cluster's network: `ANSWER start COUNT ROUNDS` or `ANSWER burst COUNT KIND`."""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

from benchmarks.figures import Row, percentile
from benchmarks.footprint import all_ready
from benchmarks.kubelet import CRONJOB, ONBEAT
from benchmarks.lab import DEFAULT_ROOM, NAMESPACE, PATIENCE, TUNED_ROOM, create, jobs, manifest, path_of, sleep_until
from onbeat.kube.client import Kube, Object
from onbeat.kube.paths import JOBS, PODS
from tests.support.cluster import Cluster
from tests.support.eventually import eventually
from tests.support.receiver import Receiver

STARTED, JOB_EXISTS, POD_EXISTS = "Until the last runs (s)", "Until the Job exists (s)", "Until its Pod exists (s)"
LABEL = "bench"


def schedules(kind: str, name: str, count: int, slots: range, command: list[str], **pod: object) -> list[Object]:
    container = {"name": "main", "image": "localhost/busybox:test", "command": command}
    metadata = {"labels": {LABEL: name}}
    template = {"metadata": metadata, "spec": {"restartPolicy": "Never", "containers": [container], **pod}}
    schedule = ",".join(str(slot // 60 % 60) for slot in slots) + " * * * *"
    spec = {"schedule": schedule, "jobTemplate": {"metadata": metadata, "spec": {"template": template}}}
    if kind == ONBEAT:
        return jobs([spec | {"schedule": f"{slots.start % 60} {schedule[:-1]}?"}] * count, name)
    return [each | {"apiVersion": "batch/v1", "kind": kind} for each in jobs([spec] * count, name)]


def coming(lead: float, rounds: int, step: int) -> range:
    """Slots a minute apart. The first is a multiple of `step` seconds, at least `lead` seconds away."""
    first = int((time.time() + lead) // step + 1) * step
    return range(first, first + 60 * rounds, 60)


async def prepare(cluster: Cluster, objects: list[Object], slot: int) -> None:
    await create(cluster.kubeconfig, objects)
    if objects[0]["kind"] != CRONJOB:
        kube = await Kube.connect(str(cluster.kubeconfig))
        try:
            await asyncio.wait_for(all_ready(kube, path_of(objects[0], NAMESPACE), len(objects)), PATIENCE)
        finally:
            await kube.close()
    assert time.time() < slot, "the schedules were not in force before their slot"


def install(cluster: Cluster, room: int) -> None:
    """With the pool up, so that its start is not measured."""
    cluster.install()
    cluster.apply(manifest("ExecutorPool", "default", {"maxConcurrentRuns": room}))
    ready = "jsonpath={.items[*].status.readyReplicas}"
    eventually(lambda: cluster.kubectl("get", "deployments", "-o", ready) == "2", PATIENCE, 1)


def start(cluster: Cluster, count: int, rounds: int) -> dict[str, Row]:
    install(cluster, DEFAULT_ROOM)
    with Receiver(os.environ["E2E_NODE"]) as receiver:

        def schedule(kind: str, slots: range) -> range:
            command = ["wget", "-qO-", receiver.url(f"/{kind}")]
            asyncio.run(prepare(cluster, schedules(kind, f"{kind.lower()}-{count}", count, slots, command), slots[0]))
            return slots

        def measure(kind: str, slots: range) -> Row:
            sleep_until(slots[-1])
            eventually(lambda: len(receiver.seen(f"/{kind}")) >= count * rounds, PATIENCE, 0.5)
            starts = sorted(request.started for request in receiver.seen(f"/{kind}"))
            return {STARTED: [last - slot for last, slot in zip(starts[count - 1 :: count], slots, strict=True)]}

        slots = schedule(CRONJOB, coming(5, rounds, 60))
        if count == 1:
            between = schedule(ONBEAT, range(slots.start + 30, slots.stop + 30, 60))
            rows = {ONBEAT: measure(ONBEAT, between), CRONJOB: measure(CRONJOB, slots)}
        else:
            theirs = measure(CRONJOB, slots)
            cluster.kubectl("wait", "--for=condition=Complete", f"--timeout={PATIENCE}s", "jobs", "--all")
            rows = {ONBEAT: measure(ONBEAT, schedule(ONBEAT, coming(10, rounds, 1))), CRONJOB: theirs}
    cluster.kubectl("delete", "cronjobs,scheduledjobs", "--all")
    return rows


async def appearances(kube: Kube, path: str, count: int, slot: int) -> list[float]:
    seen: dict[str, float] = {}
    changes = kube.follow(path, {"labelSelector": LABEL})
    while len(seen) < count:
        change, found = await anext(changes)
        for each in found["items"] if change == "LISTED" else [found]:
            seen.setdefault(each["metadata"]["name"], time.time() - slot)
    return [percentile(list(seen.values()), 99)]


async def burst(cluster: Cluster, count: int, kind: str) -> Row:
    slots = coming(10 + count / 50, 1, 1) if kind == ONBEAT else coming(5 + count / 100, 1, 60)
    objects = schedules(kind, "burst", count, slots, ["true"], schedulingGates=[{"name": "onbeat.dev/bench"}])
    await prepare(cluster, objects, slots[0])
    kube = await Kube.connect(str(cluster.kubeconfig))
    try:
        watches = (appearances(kube, each.path(NAMESPACE), count, slots[0]) for each in (JOBS, PODS))
        found = await asyncio.wait_for(asyncio.gather(*watches), PATIENCE)
    finally:
        await kube.close()
    return dict(zip((JOB_EXISTS, POD_EXISTS), found, strict=True))


def main(answer: str, mode: str, count: str, detail: str) -> None:
    images = (f"localhost/{name}:test" for name in ("onbeat", "postgres", "busybox"))
    cluster = Cluster(os.environ["E2E_KUBECONFIG"], *images)
    if mode == "start":
        rows = start(cluster, int(count), int(detail))
    else:
        if detail == ONBEAT:
            install(cluster, TUNED_ROOM)
        rows = {detail: asyncio.run(burst(cluster, int(count), detail))}
    Path(answer).write_text(json.dumps(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
