"""The one Postgres of a run, and the means to put onbeat or a peer on it."""

import asyncio
import itertools
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil
import psycopg

from benchmarks.stamps import Stamps
from onbeat.dev.installation import Installation
from onbeat.dev.postgres import Postgres
from onbeat.dev.process import Child
from onbeat.kube.client import Kube, Object
from onbeat.kube.paths import Resource
from onbeat.resources.names import API_VERSION
from tests.support import chart
from tests.support.eventually import eventually

ROOT = Path(__file__).parents[1]
NAMESPACE = "default"
SETTINGS = {"shared_buffers": "512MB", "max_wal_size": "4GB", "max_connections": "600", "track_commit_timestamp": "on"}
JARS = [Path(f"/usr/share/java/{name}.jar") for name in ("quartz2", "postgresql", "HikariCP", "slf4j-simple")]
DEFAULT_ROOM, TUNED_ROOM = 256, 2000
NO_OP = {"python": {"function": "benchmarks.stamps:no_op"}}
PATIENCE = 600
WRITES = re.compile(r'^apiserver_request_total\{.*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$', re.MULTILINE)


def manifest(kind: str, name: str, spec: Object) -> Object:
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def jobs(specs: Iterable[Object], prefix: str = "job") -> list[Object]:
    return [manifest("ScheduledJob", f"{prefix}-{n}", spec) for n, spec in enumerate(specs)]


def nightly(count: int) -> list[Object]:
    """Specs whose schedules differ, and whose first slot is a day away."""
    start = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 86400))
    return [
        NO_OP | {"schedule": f"{n % 60} {n // 60 % 60} {n // 3600 % 24} * * ?", "startTime": start}
        for n in range(count)
    ]


def path_of(each: Object, namespace: str) -> str:
    return Resource(each["apiVersion"], f"{each['kind'].lower()}s").path(namespace)


async def create(kubeconfig: Path, objects: Iterable[Object], namespace: str = NAMESPACE) -> None:
    """Sixteen at a time, as a GitOps tool would. kubectl sends one after the other."""
    kube, queue = await Kube.connect(str(kubeconfig)), iter(objects)

    async def send() -> None:
        for each in queue:
            await kube.read("POST", path_of(each, namespace), each)

    try:
        await asyncio.gather(*(send() for _ in range(16)))
    finally:
        await kube.close()


def megabytes(pid: int | None) -> float:
    assert pid, "the process has ended"
    return psutil.Process(pid).memory_info().rss / 1e6


def sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.time(), 0))


def pool_label(replicas: int, room: int) -> str:
    return f"onbeat, {replicas} x {room:,}" + (" (default)" if room == DEFAULT_ROOM else "")


class Database:
    def __init__(self, uri: str) -> None:
        self.uri = uri
        self.connection = psycopg.connect(uri, autocommit=True)

    def value(self, query: str, *parameters: object) -> Any:
        ((value,),) = self.connection.execute(query.encode(), parameters or None).fetchall()
        return value


class Onbeat:
    def __init__(self, installation: Installation, store: Database) -> None:
        self.installation, self.server, self.store = installation, installation.api_server, store

    def create(self, objects: list[Object], namespace: str = NAMESPACE) -> None:
        """Returns once the store has every ScheduledJob among them."""
        asyncio.run(create(self.server.kubeconfig, objects, namespace))
        names = [each["metadata"]["name"] for each in objects if each["kind"] == "ScheduledJob"]
        query = "select count(*) from onbeat.jobs where namespace = %s and name = any (%s)"
        eventually(lambda: self.store.value(query, namespace, names) == len(names), PATIENCE, 0.5)

    def pool(self, replicas: int = 2, room: int = DEFAULT_ROOM) -> None:
        """Returns once just these executors run."""
        spec = {"replicas": replicas, "maxConcurrentRuns": room}
        self.server.apply(manifest("ExecutorPool", "default", spec), namespace=NAMESPACE)
        query = "select count(distinct pod) from onbeat.executors where pod = any (%s) and capacity = %s"

        def pool_is_up() -> bool:
            pods = [pod.name for pod in self.installation.executors(NAMESPACE)]
            return len(pods) == replicas == self.store.value(query, pods, room)

        eventually(pool_is_up, PATIENCE, 0.25)

    def api_writes(self) -> float:
        """How many the API server has answered, from anyone."""
        return sum(map(float, WRITES.findall(self.server.kubectl("get", "--raw", "/metrics"))))

    def settle(self) -> None:
        """Waits until the operator has written the first status of new jobs, and only routine updates go on."""

        def is_quiet() -> bool:
            before = self.api_writes()
            time.sleep(2)
            return self.api_writes() - before < 100

        eventually(is_quiet, PATIENCE)

    def executor_megabytes(self) -> float:
        return max(megabytes(pod.pid) for pod in self.installation.executors())

    def store_megabytes(self) -> float:
        return float(self.store.value("select pg_database_size(current_database())")) / 1e6


class Lab:
    """Only one contender runs at a time, each on a new database."""

    def __init__(self, directory: Path) -> None:
        self.directory, self.stamps = directory, Stamps(directory / "stamps")
        self.postgres = Postgres(directory / "postgres", settings=SETTINGS)
        self._numbers = itertools.count()
        os.environ.update(BENCH_STAMPS=str(self.stamps.file), PYTHONPATH=str(ROOT))

    @cached_property
    def admin(self) -> Database:
        return Database(self.postgres.admin_uri())

    @cached_property
    def _roles(self) -> str:
        return str(chart.roles())

    @contextmanager
    def database(self) -> Iterator[Database]:
        name = f"bench_{next(self._numbers)}"
        database = Database(self.postgres.create_database(name))
        self.stamps.take()
        try:
            yield database
        finally:
            database.connection.close()
            self.postgres.drop_database(name)  # also checkpoints, so nobody pays for another's writes

    @contextmanager
    def onbeat(self) -> Iterator[Onbeat]:
        """A new installation, which is quicker to make than thousands of objects are to delete."""
        directory = self.directory / f"onbeat-{next(self._numbers)}"
        with (
            self.database() as store,
            Installation(directory, store_uri=store.uri, rbac=self._roles, grace=0) as installation,
        ):
            yield Onbeat(installation, store)

    @contextmanager
    def peer(self, name: str, *arguments: object) -> Iterator[Child]:
        command = [sys.executable, "-m", f"benchmarks.peers.{name}"]
        if name == "quartz":
            packages = "default-jdk-headless libquartz2-java libpostgresql-jdbc-java"
            assert all(jar.exists() for jar in JARS), f"Quartz is missing: apt-get install {packages}"
            command = ["java", "-cp", ":".join(map(str, JARS)), str(ROOT / "benchmarks/peers/Quartz.java")]
        child = Child([*command, *map(str, arguments)], self.directory / f"{name}-{next(self._numbers)}.log")
        try:
            yield child
        finally:
            child.kill()
