"""What people are told about runs, read with a namespace's own login."""

import pytest

from onbeat.resources.group import ConcurrencyGroupSpec
from onbeat.store.reports import Reports
from tests.support.store import NAMESPACE, at


@pytest.fixture
def reports(store):
    return Reports(store.connect(store.login), NAMESPACE)


async def states(reports, job=None):
    return [(run["phase"], run["reason"]) for run in await reports.runs(job)]


async def test_an_unfinished_run_says_what_it_waits_for(store, reports):
    await store.put(schedule="@manual")
    first, _ = await store.request(), await store.request()
    assert await states(reports) == [("Pending", "ConcurrencyLimit"), ("Pending", "Executor")]

    executor = await store.executor()
    (claim,) = await executor.step()
    assert (await reports.find([first]))[0]["message"] == "attempt 1 on executor-3"

    await executor.finish(claim, phase="Failed", reason="HttpStatus", retry_in=10)
    (run,) = await reports.find([first])
    assert (run["phase"], run["reason"], run["message"]) == (
        "Running",
        "Backoff",
        "next attempt at 2030-01-03T09:59:40Z",
    )

    await executor.step("09:59:41")
    await store.requests.cancel([first])
    assert (await states(reports))[1] == ("Running", "Stopping")


async def test_a_group_and_a_suspension_are_named(store, reports):
    await store.objects.put_shared(NAMESPACE, "db", "uid", ConcurrencyGroupSpec(limit=1))
    await store.put("grouped", schedule="@manual", concurrencyGroupName="db")
    await store.request("grouped")
    assert (await reports.runs("grouped"))[0]["message"] == "waits for room in group db"

    await store.put(schedule="0 * * * *")
    await (await store.executor()).lead("10:00")
    await store.put(schedule="0 * * * *", suspend=True)
    assert await states(reports, "job") == [("Pending", "Suspended")]
    assert [job["name"] for job in await reports.timeline(back=60, step=1, only="suspended")] == ["job"]


async def test_attempts_are_numbered_on_through_a_retry(store, reports):
    await store.put(schedule="@manual")
    run, executor = await store.request(), await store.executor()
    await executor.finish(*await executor.step(), phase="Failed", reason="HttpStatus", output="one", retry_in=1)
    assert [each["output"] for each in await reports.attempts(run)] == ["one"]
    await executor.finish(*await executor.step("09:59:32"), phase="Failed", reason="HttpStatus", output="two")
    assert [(each["number"], each["output"]) for each in await reports.attempts(run)] == [(1, "one"), (2, "two")]
    assert [each["number"] for each in await reports.attempts(run, after=1)] == [2]
    assert [each["id"] for each in await reports.runs(only="dead")] == [run]

    again = await store.requests.retry(run)
    assert await reports.attempts(again) == await reports.runs("job", only="dead") == []
    await executor.step()
    assert [(each["number"], each["phase"]) for each in await reports.attempts(again)] == [(3, "Running")]


async def test_items_are_counted_and_listed_apart_from_runs(store, reports):
    await store.put(schedule="@manual", forEach={"items": ["a", "b", "c"]})
    run, executor = await store.request(), await store.executor()
    await executor.finish(*await executor.step(), phase="Fanned", items=["a", "b", "c"])
    await executor.finish(*await executor.claim())

    (listed,) = await reports.runs()
    assert (listed["phase"], listed["message"]) == ("Running", "1 of 3 items succeeded, 2 to go")
    items = await reports.items(run)
    assert [(each["item"], each["reason"]) for each in items] == [
        ("a", "Completed"),
        ("b", "Executor"),
        ("c", "Parallelism"),
    ]
    assert await reports.items(run, after=items[0]["id"], limit=1) == [items[1]]


async def test_pages_give_each_run_once_although_runs_end_between_them(store, reports):
    await store.put(schedule="@manual", concurrencyPolicy="Allow")
    await store.put("other", schedule="@manual")
    await store.request("other")
    made = [await store.request() for _ in range(7)]
    seen, before = [], None
    while page := await reports.runs("job", before=before, limit=2):
        seen += [run["id"] for run in page]
        before = seen[-1]
        await store.requests.cancel([before, before - 1])
    assert seen == made[::-1]


async def test_the_timeline_puts_trouble_first_and_marks_stretches(store, reports):
    await store.put("a-fine", schedule="* * * * *")
    await store.put("b-broken", schedule="@manual")
    await store.request("b-broken")
    executor = await store.executor()
    for claim in await executor.step("10:05"):
        await executor.finish(claim, phase="Failed" if claim.job == "b-broken" else "Succeeded")

    broken, fine = await reports.timeline(back=3600, step=30)
    assert (broken["name"], broken["matches"], broken["dead"]) == ("b-broken", 2, 1)
    assert sorted(mark[:4] for mark in fine["marks"]) == [
        ["Missed", at("10:00").timestamp(), at("10:04").timestamp(), 5],
        ["Succeeded", at("10:05").timestamp(), at("10:05").timestamp(), 1],
    ]
    assert [job["name"] for job in await reports.timeline(back=1, step=1, search="fin")] == ["a-fine"]
    assert await reports.timeline(back=1, step=1, search="%") == []


async def test_the_pulse_has_backlog_lateness_and_the_leader(store, reports):
    await store.put(schedule="0 * * * *")
    executor = await store.executor()
    await executor.step("10:00:02")
    await store.request()

    pulse = await reports.pulse()
    assert [pulse[key] for key in ("jobs", "running", "backlog", "lateness")] == [1, 1, 1, 2]
    assert [(each["pod"], each["leader"], each["running"]) for each in pulse["executors"]] == [
        (executor.me.pod, True, 1)
    ]


async def test_a_report_leaves_no_setting_on_the_shared_connection(reports):
    before = await reports.link.rows("show all")
    await reports.pulse()
    assert await reports.link.rows("show all") == before
