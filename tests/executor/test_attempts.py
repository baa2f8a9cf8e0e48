"""What a running executor makes of attempts: timeouts, retries, cancellation, items, output and metrics."""

import aiohttp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from onbeat.executor.runner import FEW
from onbeat.executor.underway import backoff
from onbeat.resources.work import Retry
from tests.support.eventually import eventually_async
from tests.support.receiver import Reply

FUNCTIONS = "tests.executor.functions"


@pytest.fixture
async def executor(executors):
    return await executors.start(ONBEAT_MAX_CONCURRENT_RUNS="4")


async def ended(store, job="job", **spec):
    await store.put(job, schedule="@manual", **spec)
    await store.request(job)
    return (await eventually_async(lambda: store.records(job)))[-1]


async def test_timeouts_and_failures_are_retried_and_counted(store, executor, receiver):
    receiver.reply("/", Reply(hold=True), Reply(503, headers={"Retry-After": "1"}), Reply())
    retry = {"maxAttempts": 3, "backoff": "10ms"}
    record = await ended(store, http={"url": receiver.url()}, timeout="2s", retry=retry)
    hung, refused, accepted = receiver.seen()
    assert (record.phase, record.attempt, hung.disconnected) == ("Succeeded", 3, True)
    assert accepted.started - refused.started >= 1
    assert (await store.select("select reason from onbeat.attempts order by attempt"))[0].reason == "Timeout"

    async with aiohttp.request("GET", f"http://127.0.0.1:{executor.port}/metrics") as response:
        samples = [each for family in text_string_to_metric_families(await response.text()) for each in family.samples]
    values = {(sample.name, sample.labels.get("phase")): sample.value for sample in samples}
    assert (values["onbeat_attempts_total", "Failed"], values["onbeat_attempts_total", "Succeeded"]) == (2, 1)
    assert values["onbeat_lateness_seconds_count", None] == values["onbeat_executor_leader", None] == 1


async def test_an_executor_runs_no_more_than_its_capacity(store, executor, receiver):
    url = receiver.url("/?delay=0.1&item=$(ONBEAT_ITEM)")
    record = await ended(store, http={"url": url}, forEach={"count": 20, "parallelism": 20})
    assert record.message == "20 of 20 items succeeded"
    assert sorted(int(request.query["item"]) for request in receiver.seen()) == list(range(20))
    assert receiver.most_at_once() <= 4


async def test_output_can_be_read_meanwhile_and_survives_cancellation(store, executor):
    await store.put(schedule="@manual", python={"function": f"{FUNCTIONS}:chatter"})
    run = await store.request()
    await eventually_async(lambda: store.select("select 1 from onbeat.runs where output like 'first line%%'"))
    await store.requests.cancel([run])
    (record,) = await eventually_async(store.records)
    assert (record.phase, record.reason, record.output.strip()) == ("Cancelled", "Requested", "first line")


async def test_bad_jobs_do_not_hurt_the_executor(store, executor):
    exiting = await ended(store, "exiting", python={"function": f"{FUNCTIONS}:exit_in_a_task"})
    interrupting = await ended(store, "interrupting", python={"function": f"{FUNCTIONS}:interrupt_on_the_side"})
    binary = await ended(store, "binary", exec={"command": ["printf", r"a\0\377b"]})
    quiet = await ended(store, "quiet", exec={"command": ["echo", "private"]}, captureOutput=False)
    assert (exiting.reason, interrupting.phase) == ("Exited", "Succeeded")
    assert (binary.phase, binary.output, quiet.output) == ("Succeeded", "a\ufffd\ufffdb", None)
    assert executor.ready()
    executor.signal("TERM")
    assert await executor.exit_status() == 0


async def test_polling_alone_is_correct(store, executor, receiver):
    await store.link.rows(
        "create or replace function onbeat_routines.hint(ns text, what text) returns void language sql as ''"
    )
    receiver.reply("/", Reply(500), Reply())
    await store.put("tick", schedule="* * * * * ?", maxRuns=1, http={"url": receiver.url("/tick")})
    record = await ended(store, http={"url": receiver.url()}, retry={"maxAttempts": 2, "backoff": "1ms"})
    assert record.phase == "Succeeded"
    await eventually_async(lambda: receiver.seen("/tick"))


@settings(derandomize=True)
@given(st.integers(0, 3600), st.integers(0, 86400), st.integers(0, 999))
def test_backoff_doubles_up_to_its_cap(first, cap, failures):
    wait = backoff(Retry.model_validate({"backoff": f"{first}s", "maxBackoff": f"{cap}s"}), failures)
    nominal = min(first * 2**failures, cap)
    assert 0.75 * nominal <= wait <= nominal


async def test_processes_are_claimed_a_few_at_a_time_and_all_get_going(store, executors):
    await executors.start()
    items = {"count": 3 * FEW, "parallelism": 3 * FEW}
    await store.put("job", schedule="@manual", forEach=items, exec={"command": ["sleep", "600"]})
    await store.request("job")

    async def claims():
        query = "select count(*) as items from onbeat.runs where item is not null and state = 'Running' group by claim"
        sizes = [row.items for row in await store.select(query)]
        return sum(sizes) == 3 * FEW and sizes

    assert max(await eventually_async(claims)) <= FEW
