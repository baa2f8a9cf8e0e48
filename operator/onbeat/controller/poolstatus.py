"""An ExecutorPool's status."""

from onbeat.controller.conditions import Cause, conditions, readiness, without_nulls
from onbeat.controller.tracked import Tracked, Verdict
from onbeat.controller.world import World
from onbeat.kube.client import Object
from onbeat.resources.names import POOL_LABEL

STARTING = Cause("PoolStarting", "its executors are starting")


def pool_obstacle(pool: Tracked) -> Cause | None:
    """Why the pool's jobs can't run. While it has a leader they can, even if an edit of it is refused."""
    if pool.led:
        return None
    return (pool.verdict and (pool.verdict.stalled or pool.verdict.obstacle)) or pool.trouble or STARTING


def pool_status(world: World, pool: Tracked, verdict: Verdict) -> Object | None:
    """None until the store has been asked about it."""
    problem = world.store_problem or world.namespaces[pool.seen.namespace].problem
    if pool.executors is None and not problem:
        return None
    executors = [] if world.store_problem else pool.executors or []
    led = Cause("HasLeader", "The pool has a leader.")
    if pool.trouble:
        led = Cause("Degraded", f"The pool has a leader, but {pool.trouble.message}")
    findings = readiness(verdict.stalled, problem or verdict.obstacle or pool_obstacle(pool), led)
    listed = [
        without_nulls({"pod": each.pod, "member": each.member or None, "draining": each.draining or None})
        for each in executors
    ]
    return conditions(findings, pool.status, verdict.generation, world.now()) | without_nulls(
        {
            "leader": next((each.pod for each in executors if each.leads), None),
            "executors": listed or None,
            "replicas": pool.pods,
            "selector": f"{POOL_LABEL}={pool.seen.name}",
        }
    )
