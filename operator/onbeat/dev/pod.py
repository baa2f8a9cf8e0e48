"""One executor pod, as a local process."""

import asyncio
import logging
import math
import os
import secrets
import signal
import time
from collections.abc import Callable
from pathlib import Path

from onbeat.dev.apiserver import ApiServer
from onbeat.dev.environment import container_environment
from onbeat.dev.errors import DevError
from onbeat.dev.podstatus import PodStatus
from onbeat.dev.probe import is_ready
from onbeat.dev.process import ONBEAT, Child
from onbeat.dev.state import free_port, private_directory
from onbeat.kube.client import MERGE_PATCH, Kube, KubeError, Object
from onbeat.kube.paths import PODS, Resource
from onbeat.resources.names import POOL_LABEL
from onbeat.web.client import LOCAL_API

log = logging.getLogger(__name__)

LOCAL_PID = "onbeat.dev/local-pid"
NODE = "onbeat-dev"
TICK = 0.05
MAX_RESTART_DELAY = 10

EditEnvironment = Callable[[dict[str, str]], None]


class LocalPod:
    def __init__(self, pod: Object, kube: Kube, server: ApiServer, root: Path, edit: EditEnvironment | None) -> None:
        self.namespace: str = pod["metadata"]["namespace"]
        self.name: str = pod["metadata"]["name"]
        self.pool: str = pod["metadata"]["labels"][POOL_LABEL]
        self.directory = private_directory(root / f"{self.namespace}_{self.name}")
        self.log = self.directory / "executor.log"
        self.health_port = 0
        self._pod, self._kube, self._server, self._edit = pod, kube, server, edit
        containers = pod["spec"]["containers"]
        self.status = PodStatus(next((each for each in containers if each["name"] == "executor"), containers[0]))
        self._termination_log = self.directory / "termination-log"
        self._child: Child | None = None
        self._env: dict[str, str] = {}
        self._annotations: dict[str, str] = {}
        self._kill_at = math.inf
        self._deleted = False
        self._changed = asyncio.Event()

    @property
    def pid(self) -> int | None:
        child = self._child
        return child.pid if child and child.returncode is None else None

    @property
    def stopping(self) -> bool:
        return self._kill_at < math.inf

    def stop(self, grace: float) -> None:
        if self._child and not self.stopping:
            self._child.signal(signal.SIGTERM)
        self._kill_at = min(self._kill_at, time.monotonic() + grace)

    def delete(self, grace: float) -> None:
        self._deleted = True
        self.stop(grace)

    async def run(self) -> None:
        """Keeps the executor running until `stop` or `delete`."""
        # Reports go out on the side, so that executors are restarted while the API server is away.
        reporting = asyncio.create_task(self._keep_reporting())
        try:
            await self._keep_running()
        finally:
            reporting.cancel()
            if self._child:
                self._child.kill()
        if self._deleted:
            await self._remove()

    async def _keep_running(self) -> None:
        if self._termination_log.exists():  # its process ended with the previous `onbeat dev`
            self.status.restarts = self._pod["status"].get("containerStatuses", [{}])[0].get("restartCount", 0)
            self.status.terminated(-signal.SIGKILL, self._last_words())
        delay = 0.5
        while not self.stopping:
            try:
                await self._prepare()
            except (DevError, KubeError) as error:
                self.status.waiting("CreateContainerConfigError", str(error))
                self._changed.set()
                delay = 0.5
            else:
                started = time.monotonic()
                if not self.stopping:
                    await self._run_once()
                delay = 1 if time.monotonic() - started > MAX_RESTART_DELAY else min(2 * delay, MAX_RESTART_DELAY)
            resume = time.monotonic() + delay
            while time.monotonic() < resume and not self.stopping:
                await asyncio.sleep(TICK)

    async def _prepare(self) -> None:
        try:
            if not self._pod["spec"].get("nodeName"):
                # Only a pod on a node is deleted gracefully.
                binding = {"metadata": {"name": self.name}, "target": {"kind": "Node", "name": NODE}}
                await self._kube.request("POST", self._path("binding"), binding)
                self._pod["spec"]["nodeName"] = NODE
            account = self._pod["spec"].get("serviceAccountName", "default")
            path = Resource("v1", "serviceaccounts").path(self.namespace, account, "token")
            issued = await self._kube.request("POST", path, {"spec": {"expirationSeconds": 365 * 86400}})
            self._server.write_kubeconfig(self.directory / "kubeconfig", issued["status"]["token"], self.namespace)
            self._env = await container_environment(self._kube, self._pod, self.status.container)
        except KubeError as error:
            if error.status == 409:  # bound already, by a request whose reply was lost
                self._pod["spec"]["nodeName"] = NODE
            if not (error.passing and self._env):
                raise

    async def _run_once(self) -> None:
        self.health_port = free_port()
        self._termination_log.write_text("")
        local = {
            "KUBECONFIG": str(self.directory / "kubeconfig"),
            "ONBEAT_API_PORT": str(free_port()),
            "ONBEAT_API_TOKEN": secrets.token_hex(24),  # a pod's loopback is its own; this one has other users
            "ONBEAT_HEALTH_ADDRESS": f"127.0.0.1:{self.health_port}",
            "ONBEAT_NO_KUBELET": "true",
            "ONBEAT_TERMINATION_LOG": str(self._termination_log),
        }
        env = {**os.environ, **self._env, **local}
        if self._edit:
            self._edit(env)
        self._child = child = Child([*ONBEAT, "executor"], self.log, env=env)
        address = f"http://{env['ONBEAT_API_TOKEN']}@127.0.0.1:{env['ONBEAT_API_PORT']}"
        self._annotations = {LOCAL_API: address, LOCAL_PID: str(child.pid)}
        self.status.running()
        self._changed.set()
        probing = asyncio.create_task(self._keep_probing())
        while child.returncode is None and time.monotonic() < self._kill_at:
            await asyncio.sleep(TICK)
        probing.cancel()
        child.kill()
        self.status.terminated(child.wait(), self._last_words())
        self._changed.set()
        if not self.stopping:
            log.warning(
                "executor %s/%s ended with status %d and will be restarted (log: %s)",
                *(self.namespace, self.name, self.status.state["terminated"]["exitCode"], self.log),
            )

    async def _keep_probing(self) -> None:
        while True:
            ready = await asyncio.to_thread(is_ready, self.health_port)
            if ready != self.status.ready:
                self.status.ready = ready
                self._changed.set()
            await asyncio.sleep(3 if ready else 0.2)

    async def _keep_reporting(self) -> None:
        while await self._changed.wait():
            self._changed.clear()
            try:
                await self._report()
            except KubeError:
                self._changed.set()
                await asyncio.sleep(0.5)

    async def _report(self) -> None:
        if self._annotations:
            patch = {"metadata": {"annotations": self._annotations}}
            await self._kube.request("PATCH", self._path(), patch, content_type=MERGE_PATCH)
        await self._kube.request(
            "PATCH", self._path("status"), {"status": self.status.render()}, content_type=MERGE_PATCH
        )

    async def _remove(self) -> None:
        self.status.finished = True
        while True:
            try:
                await self._report()
                return await self._kube.delete(self._path(), gracePeriodSeconds=0)
            except KubeError as error:
                if not error.passing:
                    return
            await asyncio.sleep(0.5)

    def _last_words(self) -> str:
        return self._termination_log.read_text(errors="replace")[:4096]

    def _path(self, subresource: str | None = None) -> str:
        return PODS.path(self.namespace, self.name, subresource)
