"""One executor: its services wired together, from its first heartbeat to the end of its drain."""

import asyncio
import contextlib
import gc
import logging
import signal
from time import monotonic

import uvloop
from prometheus_client import CollectorRegistry, ProcessCollector

from onbeat.actions.base import Host
from onbeat.executor.duty import POLL, Duty
from onbeat.executor.lease import IN_TOUCH, Lease
from onbeat.executor.metrics import Metrics
from onbeat.executor.pruner import Pruner
from onbeat.executor.recovery import Recovery
from onbeat.executor.reporter import Reporter
from onbeat.executor.runner import Runner
from onbeat.executor.scheduler import Scheduler
from onbeat.executor.settings import Settings
from onbeat.executor.timers import Timers
from onbeat.executor.underway import Underway
from onbeat.executor.works import Works
from onbeat.kube.client import Kube
from onbeat.store import leases
from onbeat.store.claims import Claiming
from onbeat.store.errors import StoreError, Unavailable
from onbeat.store.leading import Leading
from onbeat.store.link import Link, ListeningLink
from onbeat.store.schema import check_format
from onbeat.web.api import serve_api
from onbeat.web.health import serve_health

log = logging.getLogger(__name__)


class Executor:
    def __init__(self, settings: Settings, kube: Kube) -> None:
        self._settings, self._kube = settings, kube
        me = settings.me
        # The heartbeat has a connection to itself, so that no batch can hold it up.
        self._control = ListeningLink(settings.store_uri, me.namespace, self._on_hint, ca=settings.store_ca)
        self._link = Link(settings.store_uri, ca=settings.store_ca, size=2)
        leading, claiming = Leading(self._link, me), Claiming(self._link, me)
        self._metrics = metrics = Metrics(me.pool)
        self._lease = lease = Lease(self._control, me, lambda: self._runner.spare, self._on_beat)
        self._host = Host(
            me.namespace,
            kube,
            note=lambda attempt, handle: self._underway.note_handle(attempt, handle),
            unfinished=claiming.unfinished,
            has_kubelet=settings.has_kubelet,
        )
        self._reporter = Reporter(claiming, lambda: self._runner.room_freed())
        self._underway: Underway = Underway(self._host, self._reporter, metrics, lambda: self._runner.room_freed())
        self._runner: Runner = Runner(claiming, lease, Works(claiming, self._host), self._underway, self._reporter)
        self._scheduler = Scheduler(leading, lease, self._runner.wake)
        self._timers = Timers(leading, lease)
        self._recovery = Recovery(leading, lease, metrics)
        self._pruner = Pruner(leading, lease, metrics, self._runner.horizon)
        self._hinted: dict[str, Duty] = {
            "work": self._runner,
            "due": self._scheduler,
            "timer": self._timers,
            "beat": lease,
        }
        self._stopping = asyncio.Event()
        self._drain_until = 0.0
        metrics.gauges = {
            "onbeat_executor_leader": ("Whether it holds the pool's lease.", lambda: lease.term is not None),
            "onbeat_executor_capacity": ("Its maxConcurrentRuns.", lambda: me.capacity),
            "onbeat_executor_running": ("The attempts under way on it.", lambda: len(self._underway)),
            "onbeat_executor_store_up": ("Whether its heartbeats arrive.", lambda: lease.silence < leases.LEASE),
        }

    def stop(self) -> None:
        """Starts the drain. Called again, it cuts the drain short."""
        self._drain_until = 0 if self._stopping.is_set() else monotonic() + self._settings.drain_timeout
        self._stopping.set()

    async def run(self) -> None:
        """Raises Unusable for a store of a newer format."""
        settings, lease = self._settings, self._lease
        registry = CollectorRegistry()
        registry.register(self._metrics)
        ProcessCollector(registry=registry)

        def ready() -> bool:
            # Not tied to the store afterwards: in an outage, pods that are not ready would block every node drain.
            return lease.last is not None and not lease.draining

        async with contextlib.AsyncExitStack() as stack:
            await stack.enter_async_context(self._control)
            await stack.enter_async_context(self._link)
            stack.push_async_callback(self._host.close)
            await stack.enter_async_context(serve_health(settings.health_address, ready, lambda: True, registry))
            if not await self._reach_store():
                return
            namespace = settings.me.namespace
            await stack.enter_async_context(serve_api(self._link, namespace, settings.api_port, settings.api_token))
            duties = (*self._hinted.values(), self._reporter, self._recovery, self._pruner)
            chores = (*(duty.run() for duty in duties), self._recovery.watch_peers(self._kube), self._guard())
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(chore) for chore in chores]
                await self._stopping.wait()
                await self._drain()
                for task in tasks:
                    task.cancel()
            with contextlib.suppress(StoreError):
                await leases.bury(self._link, namespace, [settings.me.id])

    async def _reach_store(self) -> bool:
        complaint = ""
        while not self._stopping.is_set():
            try:
                await check_format(self._link)
            except Unavailable as error:
                if complaint != (complaint := str(error)):
                    log.warning("waiting for the store: %s", error)
                await asyncio.sleep(POLL / 2)
            else:
                return True
        return False

    async def _guard(self) -> None:
        """Awaits nothing but time, so a store that hangs can't keep it from stopping attempts."""
        while True:
            silence = self._lease.silence
            if silence > IN_TOUCH:
                self._underway.fence(silence)
            else:
                self._underway.note_outputs()
            await asyncio.sleep(POLL if silence < IN_TOUCH - POLL else 0.1)

    async def _drain(self) -> None:
        log.info("draining %d attempts", len(self._underway))
        self._lease.draining = True
        self._lease.wake()
        self._underway.hand_over_jobs()
        # A claim whose reply was lost has brought nothing yet, and is waited for only while the store answers.
        while (
            self._underway
            or not self._reporter.idle
            or (self._runner.unanswered and self._lease.silence < leases.LEASE)
        ):
            if monotonic() > self._drain_until:
                self._underway.cut_short()
            await asyncio.sleep(0.02)
        await self._reporter.finish_sequels(timeout=5)

    def _on_hint(self, hint: str) -> None:
        if duty := self._hinted.get(hint):
            duty.wake()

    def _on_beat(self, beat: leases.Beat, afresh: bool) -> None:
        if beat.stops:
            self._underway.stop_runs(set(beat.stops))
        self._recovery.proved_dead(beat.predecessors or ())
        if beat.suspects:
            self._recovery.wake()
        if beat.term is None:
            self._metrics.backlog = None
        if afresh:
            for duty in (self._scheduler, self._timers, self._pruner, self._runner):
                duty.wake()


def serve(settings: Settings) -> None:
    """Runs an executor until it has drained."""
    loop = uvloop.new_event_loop()
    main = loop.create_task(_serve(settings))
    while not main.done():
        # asyncio lets these out of the loop, also from a task that a user's function has started. That task's
        # failure reaches the function all the same.
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_until_complete(main)
    main.result()


async def _serve(settings: Settings) -> None:
    settings.termination_log.write_text(settings.me.id)  # see Recovery.watch_peers
    kube = await Kube.connect()
    try:
        executor = Executor(settings, kube)
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, executor.stop)
        # A burst allocates tens of thousands of short-lived objects; by default that sets off full collections.
        gc.freeze()
        gc.set_threshold(50_000, 10, 10)
        await executor.run()
    finally:
        await kube.close()
