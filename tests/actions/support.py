"""Drives an action the way the runner does."""

import asyncio
import itertools

from onbeat.actions.base import Attempt, Failure, Host, Outcome, Stop
from onbeat.actions.registry import make_action
from onbeat.kube.paths import SECRETS
from onbeat.resources.work import WorkSpec

AWKWARD = "a'b\"; $(x) &=/ é $$ %41 + $(ONBEAT_JOB)"
SLOT = 1_800_000_000_000_000
SAMPLES = "tests.actions.samples"

_runs = itertools.count(1)


def new_attempt(**fields):
    run = next(_runs)
    usual = {"namespace": "shop", "job": "nightly", "run_id": run, "number": 1, "request": None, "schedule": "@daily"}
    times = {"scheduled_time": SLOT + run * 10**6, "fire_time": SLOT, "previous_time": None, "next_time": None}
    return Attempt(**usual | times | fields)


def shell(script, **fields):
    return {"exec": {"command": ["sh", "-c", script], **fields}}


def secret_ref(name="login", key="value"):
    return {"secretKeyRef": {"name": name, "key": key}}


class Bench:
    def __init__(self, kube, namespace):
        self.kube, self.namespace = kube, namespace
        self.handles = {}
        self.unfinished = set()
        self.host = Host(namespace, kube, self.handles.__setitem__, self._unfinished)

    async def _unfinished(self, runs):
        return self.unfinished & set(runs)

    def action(self, spec):
        return make_action(WorkSpec.model_validate(spec), self.host)

    async def run(self, spec, attempt=None):
        try:
            return await self.action(spec).run(attempt or new_attempt())
        except Failure as failure:
            return Outcome("Failed", failure.reason, str(failure))

    def start(self, spec, attempt):
        return asyncio.create_task(self.run(spec, attempt))

    async def secret(self, value, name="login", key="value"):
        await self.kube.delete(SECRETS.path(self.namespace, name))
        body = {"metadata": {"name": name}, "stringData": {key: value}}
        await self.kube.request("POST", SECRETS.path(self.namespace), body)
        return secret_ref(name, key)


def signal(task, attempt, why=Stop.TIMEOUT):
    attempt.stop = why
    task.cancel()


async def stop(task, attempt, why=Stop.TIMEOUT):
    signal(task, attempt, why)
    await asyncio.wait([task])
    assert task.cancelled(), task.result()


def counter(db):
    return db.execute("select n from counter").fetchone()[0]


def sleepers(db):
    """The sessions that are in pg_sleep."""
    query = "select pid from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()"
    return [pid for (pid,) in db.execute(query)]
