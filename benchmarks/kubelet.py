"""`jobTemplate` beside CronJob, on the one-node cluster of tests/e2e. It needs root."""

import functools
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.figures import Figures
from benchmarks.lab import ROOT, Lab

CRONJOB, ONBEAT = "CronJob", "onbeat"
SHIPPED, LIFTED = "as shipped", "limit lifted"
FLAGS = {SHIPPED: "", LIFTED: "--kube-api-qps 5000 --kube-api-burst 5000"}


def _cluster(*arguments: str, flags: str = "") -> None:
    env = os.environ | {"CONTROLLER_MANAGER_FLAGS": flags}
    subprocess.run([ROOT / "tests/e2e/cluster", *arguments], check=True, env=env, cwd=ROOT)


@functools.cache
def _images() -> list[str]:
    archives = {"onbeat": "dist/image.tar", "postgres": "dist/postgres.tar"}
    for name, archive in archives.items():
        subprocess.run([ROOT / "tests/e2e/images", name, archive], check=True, cwd=ROOT)
    return list(archives.values())


@contextmanager
def cluster(flags: str, *, images: bool) -> Iterator[None]:
    """A new one, since what Kubernetes' controllers still owe to one contender would slow the next."""
    assert os.geteuid() == 0, "the cluster needs root"
    probe = subprocess.run([ROOT / "tests/e2e/cluster", "exec", "true"], capture_output=True)
    assert probe.returncode, "the test cluster is in use: 'tests/e2e/cluster down' ends it"
    _cluster("install")
    archives = _images() if images else []
    try:
        _cluster("up", flags=flags)
        for archive in archives:
            _cluster("load", archive)
        yield
    finally:
        _cluster("down")


def _inside(lab: Lab, *arguments: object) -> dict[str, dict[str, list[float]]]:
    answer = lab.directory / "answer.json"
    _cluster("exec", sys.executable, "-m", "benchmarks.on_node", str(answer), *map(str, arguments))
    return dict(json.loads(answer.read_text()))


def job_start(lab: Lab, out: Figures) -> None:
    """From the slot to a container's first act, a call to a server on the node. First one schedule of each kind, half a
    minute apart, for as many minutes as there are rounds. Then 50 at once of each kind, in one round: the node has no
    room for 1,000 running pods. The controller manager is as shipped, and onbeat is installed from its chart."""
    many = out.scaled(50, 2)
    with cluster(FLAGS[SHIPPED], images=True):
        for count, rounds in ((1, out.rounds), (many, 1)):
            for label, row in _inside(lab, "start", count, rounds).items():
                out.add(f"Slot to a running container, {count} at once", label, row)


def job_burst(lab: Lab, out: Figures) -> None:
    """1,000 schedules are due at once, and a watch notes when each Job and its Pod appear. Pods are held by a
    scheduling gate, since starting them would take the control plane's cores. Each row is one round on a new cluster,
    with the controller manager's rate limit as shipped or lifted. That limit also holds for the Job controller, which
    makes the pods for both. A Job takes a place until it ends, so the pool has 2 x 2,000."""
    count = out.scaled(1000, 2)
    for kind in (ONBEAT, CRONJOB):
        for setting, flags in FLAGS.items():
            with out.trying(label := f"{kind}, {setting}"), cluster(flags, images=kind == ONBEAT):
                out.add(f"{count:,} Jobs due at once, 99th percentile", label, _inside(lab, "burst", count, kind)[kind])
