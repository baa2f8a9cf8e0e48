"""One namespace's way into the store. Each has its own, so that one that is locked or broken delays no other."""

import asyncio
import contextlib
import itertools
import logging
import math
import random
import time
from dataclasses import replace
from datetime import datetime, timedelta

from onbeat.controller.conditions import Cause
from onbeat.controller.copying import Copier
from onbeat.controller.keeper import Keeper, store_cause
from onbeat.controller.pacing import backoff
from onbeat.controller.world import Name, Namespace, World
from onbeat.kube.client import Kube, KubeError
from onbeat.store.errors import StoreError, Unavailable
from onbeat.store.objects import Objects
from onbeat.store.tenancy import Tenancies, with_login

log = logging.getLogger(__name__)

BATCH = 50
RETRY_AFTER = 10
RESYNC_EVERY = 3600
MOST_TO_COMPARE = timedelta(milliseconds=10)  # for a job; ten times the usual
LONGEST_REST = 5


class Lane:
    def __init__(self, world: World, kube: Kube, keeper: Keeper, namespace: Namespace) -> None:
        self._world, self._keeper, self._namespace = world, keeper, namespace
        self._copier = Copier(world, kube, namespace)
        self._listed = world.listed[world.settings.scope_of(namespace.name)]
        self._entered: tuple[int, str] | None = None  # the store's epoch and the namespace's uid
        self._resync: dict[Name, None] | None = None  # what the resync under way has left to copy
        self._holds: dict[str, datetime] = {}  # to lift when it ends
        self._has_login = False
        self._failures = 0
        self._began_at = self._rested_at = self._retry_at = self._busy_at = 0.0
        self._resync_at = math.inf
        self._tidy_at = time.monotonic() + random.uniform(60, RESYNC_EVERY)

    async def run(self) -> None:
        namespace = self._namespace
        while not namespace.forgotten:
            # A namespace that can't be listed still has to be asked after, since it may be gone.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(2):
                    await self._listed.wait()
            await self._keeper.up.wait()
            link = self._keeper.retries if self._failures else self._keeper.writes
            tenancies = replace(self._keeper.tenancies, link=link)
            try:
                await self._step(tenancies, Objects(link, tenancies.member))
            except Exception as error:
                self._failed(error)
                await asyncio.sleep(backoff(self._failures, 5))
                continue
            self._failures = 0
            self._report(None)
            if not (namespace.edits or namespace.backlog or self._resync or namespace.forgotten):
                await namespace.to_copy.sleep(self._idle_time())

    def _idle_time(self) -> float:
        now = time.monotonic()
        if self._namespace.holds or not self._listed.is_set():
            return 0.25
        if self._namespace.later:
            return RETRY_AFTER
        if not any(self._namespace.objects.values()):
            # Namespaces are not watched, and one is most likely to go soon after its objects.
            return min(max(2, (now - self._busy_at) / 4), 300)
        return max(1, min(self._resync_at, self._tidy_at) - now)

    async def _step(self, tenancies: Tenancies, store: Objects) -> None:
        namespace, epoch = self._namespace, self._keeper.epoch
        uid = await self._uid(tenancies)
        if uid is None or not self._listed.is_set():
            return
        now = time.monotonic()
        held = namespace.holds and self._resync is None and now >= self._rested_at
        if self._entered != (epoch, uid) or held or now >= self._resync_at:
            holds, namespace.holds = namespace.holds, {}
            await tenancies.enter(namespace.name, uid)
            self._resync = dict.fromkeys(await self._copier.survey(store))
            self._entered, self._holds, self._has_login = (epoch, uid), holds, False
            self._began_at, self._resync_at = now, now + RESYNC_EVERY * random.uniform(0.9, 1.1)
            namespace.backlog = {name: None for name in namespace.backlog if name not in self._resync}
        if now >= self._retry_at:
            namespace.backlog, namespace.later = namespace.backlog | namespace.later, {}
            self._retry_at = now + RETRY_AFTER

        await self._copy_batch(store)
        if namespace.holds or (self._holds and self._resync is not None):
            # Only after a batch, and not for ever: an operator that gets nowhere must let the pools go on.
            await store.prolong_holds(namespace.name, len(namespace.jobs) * MOST_TO_COMPARE)
        if namespace.pools and not self._has_login:
            await self._log_in(tenancies, uid)
        if self._resync == {}:
            for pool, hold in self._holds.items():
                await store.lift(namespace.name, pool, hold)
            namespace.holds = {pool: hold for pool, hold in namespace.holds.items() if self._holds.get(pool) != hold}
            # A namespace can ask for resyncs by holding its pools, but not without a pause.
            ended = time.monotonic()
            self._resync, self._rested_at = None, ended + min(ended - self._began_at, LONGEST_REST)
        if now >= self._tidy_at:
            self._tidy_at = now + RESYNC_EVERY
            await store.tidy(namespace.name)

    async def _uid(self, tenancies: Tenancies) -> str | None:
        """Asked before each batch, so that a namespace made anew inherits nothing however quickly it came back."""
        namespace = self._namespace
        try:
            uid = await self._keeper.namespace_uid(namespace.name)
        except KubeError as error:
            # Under watchNamespaces the right to ask ends with the namespace. That is no proof, so its rows stay.
            if error.status == 403 and self._failures % 12 == 11 and not await tenancies.in_use(namespace.name):
                self._entered = None
                await tenancies.revoke(namespace.name)
            raise
        if any(namespace.objects.values()) or not self._busy_at:
            self._busy_at = time.monotonic()
        if uid is None:
            for tracked in list(namespace):
                self._world.drop(tracked)
            self._entered = None
            await tenancies.leave(namespace.name)
            if not any(namespace.objects.values()):
                self._world.forget(namespace)
        return uid

    async def _copy_batch(self, store: Objects) -> None:
        namespace = self._namespace
        queues = [namespace.edits, self._resync or {}, namespace.backlog]
        taken = [(queue, name) for queue in queues for name in itertools.islice(queue, BATCH)][:BATCH]
        for queue, name in taken:
            del queue[name]
        try:
            await self._copier.copy(store, list(dict.fromkeys(name for _, name in taken)))
        except Exception:
            for queue, name in taken:
                queue[name] = None
            raise

    async def _log_in(self, tenancies: Tenancies, uid: str) -> None:
        namespace, credentials = self._namespace, self._keeper.credentials
        uri = credentials.uri
        if tenancies.isolated:
            password = credentials.sign("login", tenancies.member, namespace.name, uid)
            uri = with_login(uri, password, await tenancies.login(namespace.name, uid, password))
        self._has_login, namespace.executor_uri = True, uri
        namespace.to_deploy.ring()

    def _failed(self, error: Exception) -> None:
        self._failures += 1
        if not isinstance(error, Unavailable | KubeError):
            self._entered = None  # the store may have lost the namespace
        if self._failures == 1:
            unexpected = not isinstance(error, StoreError | KubeError)
            extra = {"namespace": self._namespace.name}
            log.warning("cannot store the namespace's objects: %s", error, extra=extra, exc_info=unexpected)
        elif self._keeper.up.is_set() and not isinstance(error, KubeError):
            self._report(store_cause(error) if isinstance(error, StoreError) else Cause("NotStored", str(error)))

    def _report(self, problem: Cause | None) -> None:
        if problem != self._namespace.problem:
            self._namespace.problem = problem
            self._world.review(self._namespace)
