"""Stands in for the scheduler and the kubelet, for executor pods only."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from onbeat.dev.apiserver import ApiServer
from onbeat.dev.pod import EditEnvironment, LocalPod
from onbeat.kube.client import Kube, Object
from onbeat.kube.paths import PODS
from onbeat.resources.names import POOL_LABEL

# What a kubelet grants a container whose Pod object has vanished.
SHORTEST_GRACE = 2


class Kubelet:
    """Runs on a thread of its own, so that plain and async callers use it alike."""

    def __init__(self, server: ApiServer, directory: Path, edit_environment: EditEnvironment | None = None) -> None:
        self._server, self._directory, self._edit = server, directory, edit_environment
        self._pods: dict[str, LocalPod] = {}
        self._grace: Future[float] = Future()
        self._outcome: Future[None] = Future()
        self._thread = threading.Thread(target=self._main, name="kubelet", daemon=True)

    @property
    def pods(self) -> list[LocalPod]:
        return list(self._pods.values())

    def start(self) -> None:
        self._thread.start()

    def stop(self, grace: float) -> None:
        """Ends the executors and leaves their Pods, which the next start runs again."""
        self._grace.set_result(grace)
        self._thread.join()
        self.check()

    def check(self) -> None:
        """Raises whatever ended its thread."""
        if self._outcome.done():
            self._outcome.result()

    def _main(self) -> None:
        try:
            self._outcome.set_result(asyncio.run(self._serve()))
        except Exception as error:
            self._outcome.set_exception(error)

    async def _serve(self) -> None:
        kube = await Kube.connect(str(self._server.kubeconfig))
        self._grace.set_running_or_notify_cancel()  # so that a failure here does not cancel it under `stop`
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as patience, asyncio.TaskGroup() as tasks:
                    watching = tasks.create_task(self._watch(kube, tasks))
                    grace = await asyncio.wrap_future(self._grace)
                    watching.cancel()
                    patience.reschedule(asyncio.get_running_loop().time() + grace + 1)
                    for pod in self.pods:
                        pod.stop(grace)
        finally:
            await kube.close()

    async def _watch(self, kube: Kube, tasks: asyncio.TaskGroup) -> None:
        async for change, changed in kube.follow(PODS.path(), {"labelSelector": POOL_LABEL}):
            if change == "LISTED":
                present = changed["items"]
                gone = self._pods.keys() - {pod["metadata"]["uid"] for pod in present}
            elif change == "DELETED":
                present, gone = [], self._pods.keys() & {changed["metadata"]["uid"]}
            else:
                present, gone = [changed], set()
            for uid in gone:
                self._pods[uid].stop(SHORTEST_GRACE)
            for pod in present:
                self._admit(pod, kube, tasks)

    def _admit(self, pod: Object, kube: Kube, tasks: asyncio.TaskGroup) -> None:
        uid = pod["metadata"]["uid"]
        if uid not in self._pods and pod["status"].get("phase") not in ("Succeeded", "Failed"):
            self._pods[uid] = LocalPod(pod, kube, self._server, self._directory, self._edit)
            tasks.create_task(self._pods[uid].run()).add_done_callback(lambda _: self._pods.pop(uid))
        if uid in self._pods and "deletionTimestamp" in pod["metadata"]:
            self._pods[uid].delete(max(pod["metadata"]["deletionGracePeriodSeconds"], SHORTEST_GRACE))
