"""From what a person typed to the jobs and runs that they mean."""

import asyncio
import re
import time
from collections.abc import Sequence

from onbeat.cli.connecting import job_name
from onbeat.cli.output import note
from onbeat.cli.text import one_line
from onbeat.kube.client import Object
from onbeat.web.client import PATIENCE, Client
from onbeat.web.cluster import Problem, condition, holds, is_observed
from onbeat.web.protocol import PAGE

EDIT_PATIENCE = 10.0


def run_id(text: str) -> int | None:
    """Digits mean a run. A job whose name is all digits is written `sj/NAME`."""
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else None


async def find_runs(client: Client, ids: Sequence[int]) -> list[Object]:
    """Those that the store still has."""
    pages = [await client.call("find", runs=ids[start : start + PAGE]) for start in range(0, len(ids), PAGE)]
    return [run for page in pages for run in page]


async def find_run(client: Client, wanted: int) -> Object:
    if found := await find_runs(client, [wanted]):
        return found[0]
    raise Problem(
        f"namespace {client.cluster.namespace} has no run {wanted}, or runHistoryLimit has pruned it: see onbeat runs"
    )


async def known_job(client: Client, text: str) -> Object:
    """The job as the store has it, which may be a deleted one."""
    found: Object | None = await client.call("job", job=job_name(text))
    return found or await current_job(client, text)


async def current_job(client: Client, text: str) -> Object:
    """Waits briefly for the store to have the spec as last applied, since pipelines apply and then run at once."""
    name, cluster, started = job_name(text), client.cluster, time.monotonic()
    while True:
        applied = await cluster.existing_job(name)
        observed, waited = is_observed(applied), time.monotonic() - started
        fault = condition(applied, "Stalled")["message"] if observed and holds(applied, "Stalled") else None
        if fault and not await cluster.executors():
            raise Problem(f"{name} is Stalled: {fault}")
        stored: Object | None = await client.call("job", job=name) if observed or waited > EDIT_PATIENCE else None
        if stored and not stored["deleted"]:
            if fault or not observed:
                why = f"is Stalled ({one_line(fault)})" if fault else "has an edit that the operator has not handled"
                note(f"warning: {name} {why}, so its last good spec applies")
            return stored
        if fault:
            raise Problem(f"{name} is Stalled: {fault}")
        if waited > PATIENCE:
            cause = condition(applied, "Ready").get("message") or "the operator has not handled it"
            raise Problem(f"{name} is not in the store yet ({cause}): run onbeat doctor")
        await asyncio.sleep(0.1 + waited / 20)
