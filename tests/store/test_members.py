"""Several clusters on one store."""

import pytest

from onbeat.resources.kinds import SCHEDULED_JOB
from onbeat.store.errors import Unusable
from onbeat.store.objects import Objects
from onbeat.store.tenancy import Tenancies
from tests.support.store import NAMESPACE, at, job_object

JOB = {"jobTemplate": {"spec": {"template": {"spec": {"containers": [{"name": "c", "image": "i"}]}}}}}


async def put(store, member, **spec):
    await Objects(store.link, member).put_jobs(NAMESPACE, [job_object("job", spec, uid=member)])


async def test_the_spec_changed_last_wins_and_the_job_ends_with_its_last_holder(store):
    east = await store.executor(member="east")
    await put(store, "east", schedule="0 10 * * *")
    await put(store, "west", schedule="0 * * * *")
    await put(store, "east", schedule="0 10 * * *")
    await Objects(store.link, "west").drop(NAMESPACE, SCHEDULED_JOB, ["job"])
    await east.finish(*await east.step("11:00"))
    await Objects(store.link, "east").drop(NAMESPACE, SCHEDULED_JOB, ["job"])
    assert await east.step("12:00") == []
    assert (await store.summary())[-1] == ("11:00", "Succeeded", "Completed", 1)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"schedule": "@every 2h"},
        {"suspend": True},
        {"priority": 1},
        {"timeout": "5s"},
        {"after": None},
        {"after": {"selector": {"matchLabels": {"a": "c"}}}},
    ],
)
async def test_a_member_learns_that_its_spec_is_superseded_unless_only_the_time_of_creation_differs(store, change):
    spec = {"schedule": "@every 1h", "jitter": "1500ms", "after": {"selector": {"matchLabels": {"a": "b"}}}}
    members = {
        "east": job_object("job", spec),
        "west": job_object("job", {key: value for key, value in (spec | change).items() if value}, created=at("08:00")),
    }

    async def superseded():
        return [
            name for name, job in members.items() if (await Objects(store.link, name).put_jobs(NAMESPACE, [job]))["job"]
        ]

    assert await superseded() == []
    assert await superseded() == (["east"] if change else [])


async def test_a_cluster_runs_only_the_jobs_that_it_has(store):
    east = await store.executor(member="east")
    await put(store, "west", schedule="@hourly")
    assert await east.step("10:00") == []
    assert len(await (await store.executor(member="west")).claim()) == 1


async def test_a_silent_clusters_job_is_recovered_and_not_adopted(store):
    east, west = await store.executor(member="east"), await store.executor(member="west")
    for member in ("east", "west"):
        await put(store, member, schedule="@manual", recoveryPolicy="Rerun", **JOB)
    await store.request()
    await west.claim()
    for seconds, expected in ((5, []), (290, []), (10, [(2, False, "east")])):
        await store.advance(seconds)
        await east.recover()
        assert [(run.number, run.adopted, run.owner_uid) for run in await east.claim()] == expected


async def test_a_second_live_cluster_needs_its_own_name(store):
    await store.tenancies.join()
    second = Tenancies(store.link, "", "another cluster")
    with pytest.raises(Unusable, match=r"multiCluster\.member"):
        await second.join()
    await store.advance(61)
    await second.join()
