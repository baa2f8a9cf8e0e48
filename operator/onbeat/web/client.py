"""Calls on a namespace's executors. Any of them can answer, so a call moves on when one goes away."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

import aiohttp
import orjson
from yarl import URL

from onbeat.kube.client import KubeError, Object
from onbeat.kube.paths import PODS
from onbeat.web.cluster import SCHEDULED_JOBS, Cluster, Problem, condition
from onbeat.web.protocol import CLIENT_HEADER, PAGE, PORT
from onbeat.web.tunnel import Tunnel

LOCAL_API = "onbeat.dev/local-api"
PATIENCE = 30.0
LONG_PATIENCE = 600.0  # for those who wait for a run, which outlives a failover or a rolling upgrade
CALL_TIMEOUT = aiohttp.ClientTimeout(total=10)


class _Unanswered(Exception):
    """Another executor, or the same one later, may do better."""


class _Line:
    """The way to one executor."""

    def __init__(self, pod: str) -> None:
        self.pod = pod
        self.resources = contextlib.AsyncExitStack()
        self._tunnel: Tunnel | None = None

    async def open(self, cluster: Cluster, local: str | None) -> None:
        headers = {CLIENT_HEADER: "1"}
        connector, port = None, PORT
        # Under `onbeat dev` there is no kubelet. A remote cluster's pod must not direct calls at this machine.
        if local and cluster.on_loopback:
            port, headers["Authorization"] = URL(local).port or PORT, f"Bearer {URL(local).user}"
        else:
            path = PODS.path(cluster.namespace, self.pod, "portforward")
            self._tunnel = Tunnel(cluster.kube.configuration, path, PORT)
            connector = aiohttp.UnixConnector(await self.resources.enter_async_context(self._tunnel.open()))
        self._session = await self.resources.enter_async_context(
            aiohttp.ClientSession(
                f"http://127.0.0.1:{port}", connector=connector, headers=headers, timeout=CALL_TIMEOUT
            )
        )

    async def call(self, name: str, arguments: dict[str, object]) -> Any:
        try:
            async with self._session.post(f"/{name}", data=orjson.dumps(arguments), allow_redirects=False) as response:
                answer = orjson.loads(await response.read())
        except (aiohttp.ClientError, OSError, orjson.JSONDecodeError) as error:
            failure = self._tunnel and self._tunnel.failure
            if failure and failure.status in (401, 403):
                raise failure from None
            raise _Unanswered(f"executor {self.pod} does not answer: {failure or str(error) or 'timed out'}") from None
        if response.status in (403, 503):  # 403: its port has gone to another executor
            raise _Unanswered(answer["message"])
        if not response.ok:
            raise Problem(answer["message"])
        return answer


class Client:
    """`notify` is told once what a slow call waits for. A call gives up after `patience` seconds without an answer."""

    def __init__(self, cluster: Cluster, notify: Callable[[str], None] = lambda _: None) -> None:
        self.cluster, self.patience, self._notify = cluster, PATIENCE, notify
        self._line: _Line | None = None
        self._failed_at: dict[str, float] = {}
        self._turn = asyncio.Lock()

    async def close(self) -> None:
        if line := self._line:
            self._line = None
            await line.resources.aclose()

    async def call(self, name: str, /, **arguments: object) -> Any:
        """Raises Problem or KubeError. The calls are those of `api.Calls`."""
        started, told, renewed = time.monotonic(), False, False
        while True:
            async with self._turn:
                try:
                    self._line = self._line or await self._connect()
                    return await self._line.call(name, arguments)
                except _Unanswered as error:
                    why = str(error)
                except KubeError as error:
                    # Whoever has never been answered most likely named the wrong cluster, and should hear so at once.
                    if not error.passing or not (self._line or self._failed_at) or (error.status == 401 and renewed):
                        raise
                    why = str(error)
                    if renewed := error.status == 401:
                        await self.cluster.sign_in()
                if self._line:
                    self._failed_at[self._line.pod] = time.monotonic()
                await self.close()
            waited = time.monotonic() - started
            if waited > self.patience:
                raise Problem(f"{why}; onbeat doctor may tell more")
            if waited > 3 and not told:
                self._notify(f"Still trying: {why}")
                told = True
            await asyncio.sleep(min(0.05 + waited / 4, 1))

    async def runs(self, job: str | None, only: str = "all", limit: int | None = None) -> AsyncIterator[Object]:
        """Last made first, through all pages."""
        before, left = None, limit or float("inf")
        while left:
            size = int(min(left, PAGE))
            page = await self.call("runs", job=job, only=only, before=before, limit=size)
            for run in page:
                yield run
            if len(page) < size:
                return
            before, left = page[-1]["id"], left - size

    async def _connect(self) -> _Line:
        pods = [pod for pod in await self.cluster.executors() if pod.get("status", {}).get("phase") == "Running"]
        if not pods:
            raise _Unanswered(await self._why_none())
        metadata = min((pod["metadata"] for pod in pods), key=lambda each: self._failed_at.get(each["name"], 0))
        line = _Line(metadata["name"])
        await line.open(self.cluster, metadata.get("annotations", {}).get(LOCAL_API))
        return line

    async def _why_none(self) -> str:
        namespace = self.cluster.namespace
        jobs = (await self.cluster.kube.request("GET", SCHEDULED_JOBS.path(namespace), query={"limit": 1}))["items"]
        if not jobs:
            raise Problem(f"namespace {namespace} has no ScheduledJob, and so no executor to ask: name another with -n")
        cause = condition(jobs[0], "Ready").get("message")
        return f"no executor is running in namespace {namespace}" + (f" ({cause})" if cause else "")
