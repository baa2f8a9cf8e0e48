"""Watches the four kinds through kopf.

kopf takes the signal handlers, and cancels every task that started after it when it stops. On a thread with a loop of
its own it does neither to the operator, and can be started again after a failure.
"""

import asyncio
import concurrent.futures
import contextlib
import itertools
import logging
import threading
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import kopf
import uvloop

from onbeat.controller.tracked import Sighting
from onbeat.controller.watchhealth import WatchHealth
from onbeat.kube.client import WATCH_SECONDS, Kube
from onbeat.resources.kinds import KINDS
from onbeat.resources.names import API_VERSION, GROUP, VERSION

log = logging.getLogger(__name__)

# Takes an object, and whether it comes from a LIST rather than from a watch.
Deliver = Callable[[Sighting, bool], None]


async def watch(kube: Kube, namespaces: Sequence[str], deliver: Deliver, health: WatchHealth) -> None:
    """Until cancelled. `deliver` is called on the caller's loop."""

    def note_retry(record: logging.LogRecord) -> bool:
        """Only its log says that kopf is retrying a request, and why. It would say so every 2 s for each watch."""
        attempt, _, why = record.getMessage().partition(" failed; will retry: ")
        if why:
            health.failed(why)
        return not why or attempt.endswith("#1")

    logging.getLogger("kopf._core.reactor.running").setLevel(logging.ERROR)  # it warns that it has no signals
    for name in ("kopf._cogs.clients.watching", "kopf._core.reactor.observation"):
        logging.getLogger(name).filters = [note_retry]
    while True:
        try:
            await _require_kinds(kube)
            await _run_kopf(_registry(kube, asyncio.get_running_loop(), deliver), namespaces)
        except Exception as error:
            log.warning("the watches ended, and start again: %s", error)
            health.failed(error)
        await asyncio.sleep(1)


async def _require_kinds(kube: Kube) -> None:
    """kopf looks for the kinds once, as it starts, and would never watch one that is installed later."""
    served = await kube.get(f"/apis/{API_VERSION}") or {"resources": []}
    if missing := sorted(KINDS.keys() - {each["kind"] for each in served["resources"]}):
        raise LookupError(f"there is no CRD for {', '.join(missing)}: install the chart")


async def _run_kopf(registry: kopf.OperatorRegistry, namespaces: Sequence[str]) -> None:
    aside, ended = uvloop.new_event_loop(), concurrent.futures.Future[None]()
    ended.set_running_or_notify_cancel()
    operating = aside.create_task(
        kopf.operator(
            registry=registry, settings=_settings(), standalone=True, clusterwide=not namespaces, namespaces=namespaces
        )
    )

    def run() -> None:
        try:
            with contextlib.closing(aside), contextlib.suppress(asyncio.CancelledError):
                aside.run_until_complete(operating)
        except Exception as error:
            ended.set_exception(error)
        else:
            ended.set_exception(RuntimeError("kopf has stopped"))

    threading.Thread(target=run, name="kopf", daemon=True).start()
    try:
        await asyncio.wrap_future(ended)
    finally:
        with contextlib.suppress(RuntimeError):  # its loop has closed
            aside.call_soon_threadsafe(operating.cancel)


def _registry(kube: Kube, home: asyncio.AbstractEventLoop, deliver: Deliver) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()

    @kopf.on.login(registry=registry)
    async def login(**_: Any) -> kopf.ConnectionInfo:
        given = kube.configuration
        header = await given.get_api_key_with_prefix("BearerToken")
        return kopf.ConnectionInfo(
            server=given.host,
            ca_path=given.ssl_ca_cert,
            insecure=not given.verify_ssl,
            token=header.split()[-1] if header else None,
            certificate_path=given.cert_file,
            private_key_path=given.key_file,
            # kopf never logs in again with credentials that met a 401, unless they differ in something.
            expiration=datetime.now(UTC) + timedelta(days=3650),
        )

    # No other kind of handler will do: they all write annotations or finalizers on the users' objects.
    async def on_event(event: kopf.RawEvent, resource: kopf.Resource, **_: Any) -> None:
        seen = Sighting.of(KINDS[str(resource.kind)], dict(event["object"]), gone=event["type"] == "DELETED")
        with contextlib.suppress(RuntimeError):  # the operator's loop has closed
            home.call_soon_threadsafe(deliver, seen, event["type"] is None)

    for kind in KINDS.values():
        kopf.on.event(GROUP, VERSION, kind.plural, registry=registry)(on_event)
    return registry


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.persistence.finalizer = f"{GROUP}/unused"  # under its default name it strips other operators' finalizers
    settings.posting.enabled = False
    settings.scanning.disabled = True
    settings.process.ultimate_exiting_timeout = None
    settings.queueing.idle_timeout = 0.1
    settings.watching.chunk_size = 500
    settings.watching.server_timeout = WATCH_SECONDS
    settings.watching.client_timeout = WATCH_SECONDS + 10
    settings.networking.connect_timeout = 10
    settings.networking.request_timeout = 30
    # For ever, so that one namespace that refuses the operator does not end the watches of the others.
    settings.networking.error_backoffs = itertools.repeat(2)
    return settings
