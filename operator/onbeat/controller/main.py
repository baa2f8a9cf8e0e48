"""The operator: stands by until it holds the lease, and then runs every duty."""

import asyncio
import contextlib
import signal
import sys
import time

from prometheus_client import CollectorRegistry, ProcessCollector

from onbeat.controller.events import Events
from onbeat.controller.inventory import Inventory
from onbeat.controller.keeper import Keeper
from onbeat.controller.lane import Lane
from onbeat.controller.lease import Lease
from onbeat.controller.members import follow_members
from onbeat.controller.metrics import Metrics
from onbeat.controller.observer import Observer
from onbeat.controller.owned import follow_owned
from onbeat.controller.pools import Pools
from onbeat.controller.rollouts import Rollouts
from onbeat.controller.settings import Settings
from onbeat.controller.workload import BUDGETS, NETWORK_POLICIES, ROLE_BINDINGS, SERVICE_ACCOUNTS
from onbeat.controller.world import Namespace, World
from onbeat.controller.writer import Writer
from onbeat.kube.client import Kube
from onbeat.kube.paths import DEPLOYMENTS
from onbeat.web.health import serve_health

SILENCE = 60
API_SERVER_NESTING = 10_000


async def operate(settings: Settings) -> None:
    """Until SIGTERM or SIGINT."""
    # One object that could not be decoded would stop the watches and LISTs of all.
    sys.setrecursionlimit(API_SERVER_NESTING + 1000)
    kube, metrics, registry = await Kube.connect(), Metrics(), CollectorRegistry()
    registry.register(metrics)
    ProcessCollector(registry=registry)
    lease = Lease(kube, settings.namespace, settings.release, settings.pod_name)

    def ready() -> bool:
        # Not the store: an operator without one still has to say so in status.
        world = metrics.world
        if world and (world.watches.failing or not any(listed.is_set() for listed in world.listed.values())):
            return False
        return time.monotonic() - lease.reached_at < SILENCE

    def live() -> bool:
        # Not the watches: a restart gives no rights back, and would interrupt the namespaces that are served.
        return time.monotonic() - lease.tried_at < SILENCE

    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(kube.close)
        await stack.enter_async_context(serve_health(settings.health_address, ready, live, registry))
        working = asyncio.create_task(lease.whenever_held(lambda: _act(settings, kube, metrics)))
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, working.cancel)
        with contextlib.suppress(asyncio.CancelledError):
            await working


async def _act(settings: Settings, kube: Kube, metrics: Metrics) -> None:
    """Each term starts from nothing, since another replica may have acted since the last."""
    tasks, rollouts, events = asyncio.TaskGroup(), Rollouts(), Events(kube)

    def serve(namespace: Namespace) -> None:
        tasks.create_task(Lane(world, kube, keeper, namespace).run())
        tasks.create_task(Pools(world, kube, keeper, rollouts, namespace).run())

    metrics.world = world = World(settings, serve)
    keeper = Keeper(world, kube)
    observer = Observer(world, keeper)
    owned = [DEPLOYMENTS, SERVICE_ACCOUNTS, ROLE_BINDINGS, BUDGETS, *[NETWORK_POLICIES] * settings.network_policy]
    # Each watch keeps a connection, and many namespaces would take all that one client has.
    watchers = {scope: Kube(kube.configuration) for scope in settings.scopes}
    try:
        async with tasks:
            for duty in (
                keeper.run(),
                Inventory(world, kube, watchers).run(),
                observer.follow_jobs(),
                observer.follow_pools(),
                observer.follow_time(),
                follow_members(world, keeper),
                Writer(world, kube, keeper, events).run(),
                events.run(),
                *(follow_owned(world, watchers[scope], resource, scope) for resource in owned for scope in watchers),
            ):
                tasks.create_task(duty)
    finally:
        metrics.world = None
        await keeper.close()
        for watcher in watchers.values():
            await watcher.close()
