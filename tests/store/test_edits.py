"""An edit fires nothing in the past, and loses no slot that was already owed."""

from dataclasses import replace
from datetime import UTC, datetime

from onbeat.resources.calendar import CalendarSpec
from onbeat.resources.kinds import CALENDAR, SCHEDULED_JOB
from onbeat.schedule.rule import FOREVER
from tests.support.store import NAMESPACE, at, job_object


async def test_scenario_3_an_earlier_time_does_not_fire_last_weeks_slot(store, leader):
    await store.set_time("2029-12-28T11:00")
    await store.put(schedule="30 11 * * 5")
    await leader.finish(*await leader.step("2029-12-28T11:30"))
    await store.set_time("15:00")
    await store.put(schedule="0 11 * * 5")
    assert await leader.step() == await leader.step("2030-01-04T10:59:59") == []
    (run,) = await leader.step("2030-01-04T11:00")
    assert run.slot == at("2030-01-04T11:00")
    assert len(await store.records()) == 1


async def test_a_slot_owed_under_the_old_schedule_still_runs(store, leader):
    await store.put(schedule="0 10 * * *")
    await store.set_time("10:05")
    await store.put(schedule="0 12 * * *")
    (owed,) = await leader.step("10:06")
    await leader.finish(owed)
    (new,) = await leader.step("12:00")
    assert (owed.slot, new.slot) == (at("10:00"), at("12:00"))


async def test_the_same_spec_changes_nothing(store, leader):
    await store.put(schedule="@hourly")
    await leader.lead()
    before = await store.job()
    await store.advance(1)
    await store.put(schedule="@hourly")
    assert await store.job() == before


async def test_a_plan_made_before_an_edit_is_not_written(store, leader):
    await store.put(schedule="0 10 * * *", concurrencyPolicy="Allow")
    await store.set_time("10:00")
    term, stale = (await leader.beat()).term, await leader.plans()
    await store.put(schedule="0 10 * * *")
    await leader.leading.fire(term, *stale)
    assert await store.live() == []
    assert [run.slot for run in await leader.step()] == [at("10:00")]


async def test_scenario_4_resuming_replays_nothing(store, leader):
    await store.put(schedule="@hourly")
    await store.set_time("09:30")
    await store.put(schedule="@hourly", suspend=True)
    assert await leader.step("10:00") == await leader.step("11:00") == []
    await store.set_time("12:02")  # no leader saw 12:00 before the job was resumed
    await store.put(schedule="@hourly")
    assert await leader.step() == []
    assert [run.slot for run in await leader.step("13:00")] == [at("13:00")]
    assert await store.summary() == [("10:00", "Skipped", "Suspended", 3)]


async def test_suspension_holds_pending_runs_but_not_requests(store, leader):
    await store.put(schedule="@hourly")
    await leader.lead("10:00")
    await store.put(schedule="@hourly", fields={"suspended_until": at("10:30")})
    requested = await store.request()
    (run,) = await leader.step()
    assert run.id == requested
    await leader.finish(run)
    assert await leader.step("10:29") == []
    assert [run.slot for run in await leader.step("10:30")] == [at("10:00")]


async def test_an_invalid_edit_keeps_the_last_good_spec_and_obeys_suspend(store, leader):
    good = job_object("job", {"schedule": "@hourly"})
    assert await store.objects.put_jobs(NAMESPACE, [replace(good, spec=None)]) == {}
    await store.objects.put_jobs(NAMESPACE, [good])
    assert await store.objects.put_jobs(NAMESPACE, [replace(good, spec=None)]) == {"job": None}
    await leader.finish(*await leader.step("10:00"))
    await store.objects.put_jobs(NAMESPACE, [replace(good, spec=None, suspended_until=FOREVER)])
    await leader.lead("11:00")
    assert await store.summary() == [("10:00", "Succeeded", "Completed", 1), ("11:00", "Skipped", "Suspended", 1)]


async def test_pending_runs_take_the_new_spec_and_started_ones_keep_theirs(store, leader):
    await store.put(schedule="@manual", concurrencyPolicy="Allow")
    await store.request(), await store.request()
    (started,) = await leader.claim(1)
    await store.put(schedule="@manual", concurrencyPolicy="Allow", http={"url": "http://127.0.0.1:1/new"})
    (later,) = await leader.claim()
    await store.objects.tidy(NAMESPACE)
    bodies = await leader.claiming.specs([started.spec, later.spec])
    assert ["/new" in bodies[run.spec] for run in (started, later)] == [False, True]


async def test_deleting_cancels_pending_runs_and_a_return_replays_nothing(store, leader):
    await store.put(schedule="@hourly", concurrencyPolicy="Queue")
    (started,) = await leader.step("10:00")
    await leader.lead("11:00")
    await store.objects.drop(NAMESPACE, SCHEDULED_JOB, ["job"])
    await leader.finish(started)
    await store.set_time("15:30")
    await store.put(schedule="@hourly")
    assert await leader.step() == []
    assert await store.summary() == [("10:00", "Succeeded", "Completed", 1), ("11:00", "Cancelled", "JobDeleted", 1)]


async def test_a_deleted_job_is_forgotten_after_seven_days(store, leader):
    await store.put(schedule="@hourly")
    await leader.finish(*await leader.step("10:00"))
    await store.objects.drop(NAMESPACE, SCHEDULED_JOB, ["job"])
    for time, records in (("2030-01-10T09:59", 1), ("2030-01-10T10:01", 0)):
        await store.set_time(time)
        await store.objects.tidy(NAMESPACE)
        assert len(await store.records()) == len(await store.select("select 1 from onbeat.specs")) == records


async def test_each_value_of_the_annotation_runs_once(store, leader):
    for value in ("a", "a", "b", "a"):
        await store.put(schedule="@manual", fields={"run_request": value})
    assert [run.trigger for run in await store.live()] == ["Annotation"] * 2


async def test_scenario_18_a_job_waits_for_its_calendar_and_follows_it(store, leader):
    await store.set_time("2030-01-06T01:40")
    await store.put(schedule="*/15 * * * *", excludeCalendars=["quiet"], misfirePolicy="RunAll")
    assert await leader.step("2030-01-06T01:45") == []
    window = CalendarSpec.model_validate({"windows": [{"days": ["Sun"], "from": "02:00", "to": "02:30"}]})
    await store.objects.put_shared(NAMESPACE, "quiet", "uid", window)
    for time in ("01:46", "02:00", "02:15", "02:30"):
        await leader.finish(*await leader.step(f"2030-01-06T{time}"))
    assert await store.summary() == [
        ("01:45", "Succeeded", "Completed", 1),
        ("02:00", "Skipped", "Calendar", 2),
        ("02:30", "Succeeded", "Completed", 1),
    ]
    await store.objects.drop(NAMESPACE, CALENDAR, ["quiet"])
    assert await leader.step("2030-01-06T02:45") == []
    assert (await store.job()).cursor == datetime(2030, 1, 6, 2, 45, tzinfo=UTC)
