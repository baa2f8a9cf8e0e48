"""Two API servers, each with its operator and executors, on one store."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

from benchmarks.stream_join import EXAMPLE, deploy, kill, leading_member
from tests.production.servers import query
from tests.production.site import seconds
from tests.support.eventually import eventually


def await_members(site, *names):
    def listed():
        site.await_ready()
        return {each["member"] for each in site.status("executorpool", "default").get("executors", [])} == set(names)

    eventually(listed, interval=0.4)


def test_a_cluster_needs_its_own_name_and_then_shares_the_job(site, other_site, database):
    east, west = site, other_site
    east.operate(database, member="east")
    east.apply_job("/first")
    east.await_firing("/first")

    west.operate(database, member="east")
    west.apply_job("/second")
    assert "multiCluster.member" in west.await_ready("False", saying="another live cluster")["message"]
    assert (west.executors(), west.slots("/second")) == ([], {})

    west.operate(database, member="west")
    west.await_firing("/second")
    await_members(west, "east", "west")

    east.apply_job("/third")
    east.await_firing("/third")
    assert west.await_ready(saying="Another cluster")["reason"] == "Superseded"
    east.await_ready(saying="Runs every second")

    # A restarted operator copies its older spec again, which is no edit. The label shows when it has.
    before = west.slots("/second")
    west.operate(database, member="west")
    west.kubectl("label", "sj", "tick", "copied=again")
    eventually(lambda: query(database, "select from onbeat.holdings where labels ? 'copied'"))
    assert west.await_firing() in west.slots("/third")
    assert west.slots("/second") == before

    east.kubectl("delete", "sj", "tick")
    eventually(lambda: query(database, "select members from onbeat.jobs") == [(["west"],)])
    west.assert_each_slot_once()

    west.kubectl("delete", "sj", "tick")
    ((ended,),) = eventually(lambda: query(database, "select deleted_at from onbeat.jobs where deleted_at is not null"))
    later = "select from onbeat.pools where beat_at > %s + interval '2 seconds'"
    eventually(lambda: query(database, later, ended))
    assert max(west.slots()) <= ended.timestamp()


def test_a_superseded_object_says_so_until_the_specs_agree(site, other_site, database):
    def apply(member, kind, **spec):
        shared = {"apiVersion": "onbeat.dev/v1alpha1", "kind": kind, "metadata": {"name": "tick"}, "spec": spec}
        member.cluster.api_server.apply(shared, namespace=member.namespace)

    def await_reason(member, kind, reason):
        eventually(lambda: reason in [each["reason"] for each in member.status(kind).get("conditions", ())], 60, 0.4)

    def await_next_slot(year):
        eventually(lambda: east.status().get("nextScheduleTime", "")[:4] == str(year), interval=0.4)

    east, west, year = site, other_site, datetime.now(UTC).year + 2
    east.operate(database, member="east")
    west.operate(database, member="west")
    job = {"schedule": "@yearly", "startTime": f"{year}-01-01T00:00:00Z", "excludeCalendars": ["tick"]}
    specs = {
        "ConcurrencyGroup": ({"limit": 1}, {"limit": 1, "rate": {"runs": 1, "per": "1s"}}),
        "Calendar": ({"dates": ["2020-01-01"]}, {"dates": [f"{year}-01-01"]}),
    }
    east.apply_job(**job)
    for kind, (first, _) in specs.items():
        apply(east, kind, **first)
        await_reason(east, kind, "Stored")
    await_next_slot(year)
    for kind, (_, second) in specs.items():
        apply(west, kind, **second)
        await_reason(east, kind, "Superseded")
    await_next_slot(year + 1)

    west.apply_job(**job, suspend=True)
    east.await_ready(saying="Another cluster")
    assert "nextScheduleTime" not in east.status()

    # The specs come to agree by the end of a suspension, with no edit.
    until = datetime.now(UTC) + timedelta(seconds=6)
    west.kubectl("annotate", "sj", "tick", f"onbeat.dev/suspended-until={until.isoformat()}")
    west.apply_job(**job)
    await_reason(east, "sj", "Scheduled")
    for kind, (first, _) in specs.items():
        apply(west, kind, **first)
        await_reason(east, kind, "Stored")
    await_next_slot(year)


def test_slots_and_the_stream_join_are_exact_while_a_cluster_dies_and_returns(site, other_site, database, tmp_path):
    query(database, (EXAMPLE / "schema.sql").read_text())
    sites = {"east": site, "west": other_site}
    for name, each in sites.items():
        each.operate(database, member=name)
        # An attempt that is cut off is not repeated, so the receiver must see no slot twice.
        each.apply_job(recoveryTimeout="5s")
        deploy(each.cluster, each.namespace, database)
    await_members(site, "east", "west")

    journal = tmp_path / "journal"
    with subprocess.Popen([sys.executable, EXAMPLE / "generate.py", database, journal, "--seconds=5"]) as generator:
        eventually(lambda: query(database, "select from joined limit 1"))
        victim = sites.pop(leading_member(database, site.namespace))
        (survivor,) = sites.values()
        kill(victim.cluster)
        try:
            alone = survivor.await_firing()
        finally:
            victim.cluster.start()
    assert generator.returncode == 0

    for each in (victim, survivor):
        await_members(each, "east", "west")
        eventually(lambda each=each: seconds(each.status()["lastScheduleTime"]) >= alone, interval=0.4)
    check = [sys.executable, EXAMPLE / "check.py", database, journal]
    verdict = subprocess.run(check, capture_output=True, text=True)
    assert (verdict.returncode, verdict.stdout[:6]) == (0, "exact:"), verdict

    slots = site.slots()
    lost = query(database, "select slot from onbeat.history where job = 'tick' and phase = 'Lost'")
    assert site.doubled() == []
    assert set(range(min(slots), alone)) - set(slots) <= {slot.timestamp() for (slot,) in lost}
