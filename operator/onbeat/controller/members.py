"""Follows the other clusters that share the store."""

import asyncio
import logging
import time

from onbeat.controller.keeper import Keeper
from onbeat.controller.world import Namespace, World
from onbeat.store.errors import StoreError
from onbeat.store.objects import Objects

log = logging.getLogger(__name__)

POLL = 2


async def follow_members(world: World, keeper: Keeper) -> None:
    """Has each object that another member changes copied again. That is no edit, but tells whose spec is in force."""
    while await keeper.up.wait():
        began, store = time.monotonic(), Objects(keeper.reads, world.settings.member)
        try:
            marks = await store.others_marks()
            for namespace in list(world.namespaces.values()):
                if marks.get(namespace.name, 0) != namespace.others_mark:
                    await _copy_changed(store, namespace)
        except StoreError as error:
            log.warning("cannot read the other clusters' objects: %s", error)
        await asyncio.sleep(max(POLL, 9 * (time.monotonic() - began)))


async def _copy_changed(store: Objects, namespace: Namespace) -> None:
    marks = await store.others_marks_in(namespace.name)
    for (kind, name), _ in marks.items() ^ namespace.others_marks.items():
        namespace.copy(kind, name)
    namespace.others_marks, namespace.others_mark = marks, sum(marks.values())
