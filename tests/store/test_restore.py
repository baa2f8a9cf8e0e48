"""A new or restored store fires nothing that has already run."""

from datetime import timedelta

from tests.support.store import NAMESPACE, at

SPEC = {"schedule": "@hourly", "misfirePolicy": "RunAll"}


def status(time, succeeded):
    return {"status": {"lastScheduleTime": at(time).isoformat(), "totals": {"succeeded": succeeded}}}


async def test_a_new_store_goes_on_after_the_status(store, leader):
    await store.put(fields=status("08:00", 40), **SPEC)
    (run,) = await leader.step()
    await leader.finish(run)
    await store.put(fields=status("08:00", 40), **SPEC)
    assert (run.slot, (await store.job()).succeeded) == (at("09:00"), 41)


async def test_after_a_vacancy_nothing_starts_until_the_operator_has_looked(store, leader):
    await store.put(**SPEC)
    await leader.lead("10:00")  # the backup has this run as pending
    await store.set_time("13:30")
    successor = await store.executor(lift=False)
    await successor.leading.fire(successor.last.term, *await successor.plans())
    assert await successor.claim() == []
    await store.put(fields=status("12:00", 3), **SPEC)
    assert [run.slot for run in await successor.step()] == [at("13:00")]
    assert await store.summary() == [("10:00", "Lost", "StoreRestored", 1), ("11:00", "Skipped", "StoreRestored", 2)]


async def test_the_hold_lapses_without_an_operator(store, leader):
    await store.put(**SPEC)
    await store.set_time("10:00")
    for expected in (0, 0, 0, 1):
        await leader.leading.fire((await leader.beat(lift=False)).term, *await leader.plans())
        assert len(await leader.claim()) == expected
        await store.advance(4)


async def test_the_hold_lasts_while_the_operator_compares(store, leader):
    await store.put(**SPEC)
    await store.set_time("10:00")
    await leader.beat(lift=False)
    (hold,) = await store.objects.holds()
    for _ in range(6):
        await store.advance(4)
        await store.objects.prolong_holds(NAMESPACE, timedelta(minutes=1))
        await leader.leading.fire((await leader.beat(lift=False)).term, *await leader.plans())
        assert await leader.claim() == []
    await store.objects.lift(*hold)
    assert await store.objects.holds() == []
    assert len(await leader.step()) == 1


async def test_the_hold_lapses_when_the_operator_takes_too_long(store, leader):
    await store.set_time("10:00")
    await leader.beat(lift=False)
    for holds in (1, 1, 1, 0):
        await store.advance(4)
        await store.objects.prolong_holds(NAMESPACE, timedelta(seconds=5))
        assert len(await store.objects.holds()) == holds


async def test_a_comparison_does_not_lift_a_hold_that_began_after_it(store, leader):
    await store.set_time("10:00")
    await leader.beat(lift=False)
    (hold,) = await store.objects.holds()
    await store.advance(8)
    await leader.beat(lift=False)
    await store.objects.lift(*hold)
    assert len(await store.objects.holds()) == 1


async def test_an_executor_notices_that_the_store_went_back(store, leader):
    await store.put(**SPEC)
    await leader.lead()
    await store.link.rows("create table backup as table onbeat.pools")
    await store.set_time("11:00:01")
    await leader.beat()
    await store.link.rows("update onbeat.pools p set beat_at = b.beat_at from backup b")
    assert await leader.step("11:30") == []
    assert await store.summary() == [("10:00", "Skipped", "StoreRestored", 2)]


async def test_in_a_new_store_an_executors_memory_beats_a_trailing_status(store, leader):
    await store.set_time("11:00:01")
    await leader.beat()
    await store.link.rows("delete from onbeat.pools")
    await store.set_time("11:30")
    await store.put("before", fields=status("09:00", 1), **SPEC)
    await leader.beat()
    await store.put("after", fields=status("09:00", 1), **SPEC)
    assert await leader.step() == []
    assert await store.summary("before") == await store.summary("after") == [("10:00", "Skipped", "StoreRestored", 2)]


async def test_an_attempt_under_way_keeps_its_place_when_the_store_goes_back(store, leader):
    for job in ("going", "ended"):
        await store.put(job, schedule="@hourly", recoveryPolicy="Rerun")
    going = next(run for run in await leader.step("10:00") if run.job == "going")
    await store.link.rows("update onbeat.pools set beat_at = beat_at - interval '1 s'")
    await leader.beat()
    await leader.claiming.disown(leader.token, [going.id])
    assert [(run.job, run.number) for run in await leader.step("11:00")] == [("ended", 1)]
    assert await leader.finish(going) == []
    assert [phase for _, phase, *_ in await store.summary("going")] == ["Succeeded", "Skipped"]
    assert await store.summary("ended") == [("10:00", "Lost", "StoreRestored", 1)]


async def test_a_backup_whose_lease_is_still_good_fires_and_gives_out_nothing(store, leader):
    await store.put(schedule="* * * * * ?", concurrencyPolicy="Allow")
    await leader.lead("09:00:31")
    await store.advance(2)
    last = await leader.beat()
    await store.link.rows("update onbeat.pools set beat_at = beat_at - interval '2 s'")
    assert not await leader.leading.fire(last.term, *await leader.plans(), last.known)
    assert (await leader.claiming.claim(1, 10, None, last.known)).rows == []
    assert [run.state for run in await store.live()] == ["Ready"]
