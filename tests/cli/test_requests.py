"""Asking for runs, and for their end or their retry, as the receiver sees it."""

import json
import os
import signal

from tests.support.eventually import eventually
from tests.support.receiver import Reply


def test_run_waits_for_a_new_pool_and_for_an_edit_and_exits_with_the_result(person, receiver):
    assert "has no ScheduledJob" in person.refused("runs")
    person.apply("step", http={"url": receiver.url("/first")})
    first = int(person.onbeat("run", "step", "--wait").stdout)

    person.apply("step", http={"url": receiver.url("/second?status=500")})
    failed = person.onbeat("run", "sj/step", "--wait", "-o", "json", status=1)
    assert "Failed" in failed.stderr and "500" in failed.stderr
    assert [request.path for request in receiver.seen()] == ["/first", "/second"]

    newer, older = person.runs("step")
    assert list(older) == ["id", "job", "scheduledTime", "phase", "reason", "count", "attempts"]
    assert (older["id"], older["phase"], older["attempts"], older["count"]) == (first, "Succeeded", 1, 1)
    assert older["scheduledTime"] == receiver.seen()[0].headers["Onbeat-Scheduled-Time"]
    assert person.runs("step", "--dead") == json.loads(failed.stdout) == [newer]


def test_retry_takes_a_jobs_last_dead_letter_and_only_its_failed_items(person, receiver):
    receiver.reply("/b", Reply(500), Reply(500), Reply(200))
    person.apply("fan", forEach={"items": ["a", "b"]}, http={"url": receiver.url("/$(ONBEAT_ITEM)")})
    older = person.onbeat("run", "fan", "--wait", status=1)
    assert "1 of 2 items succeeded" in older.stderr
    newer = int(person.onbeat("run", "fan", "--wait", status=1).stdout)

    assert "1 older dead letter" in person.onbeat("retry", "fan", "--wait").stderr
    assert [request.path for request in receiver.seen()] == ["/a", "/b", "/a", "/b", "/b"]
    assert len({request.headers["Idempotency-Key"] for request in receiver.seen()[3:]}) == 1

    assert "was retried or dismissed" in person.refused("retry", newer)
    assert person.onbeat("dismiss", "fan").stdout == f"run {int(older.stdout)} of fan dismissed\n"
    assert person.runs("fan", "--dead") == []


def test_a_backfill_is_counted_first_and_reads_dates_in_the_jobs_zone(person, receiver):
    person.apply("nightly", schedule="30 0 * * *", timeZone="Europe/Berlin", suspend=True, http={"url": receiver.url()})
    period = ("backfill", "nightly", "--from", "2024-03-30", "--to", "2024-04-01")
    slots = ["2024-03-29T23:30:00Z", "2024-03-30T23:30:00Z", "2024-03-31T22:30:00Z"]
    dry = person.onbeat(*period, "--dry-run")
    assert (dry.stdout.split(), dry.stderr[:6]) == (slots, "3 runs")

    assert "3 of 3 runs ended, 0 without success" in person.onbeat(*period, "--wait").stderr
    assert [request.headers["Onbeat-Scheduled-Time"] for request in receiver.seen()] == slots
    assert "--from: 'yesterday' is no time" in person.refused(*period[:3], "yesterday", *period[4:])


def test_a_long_queue_is_listed_whole_and_cancelled_without_starting_any_of_it(person, receiver):
    receiver.reply("/", hold=True)
    person.apply("queue", schedule="* * * * * ? 2024", http={"url": receiver.url()})
    assert "more than 100,000" in person.refused("backfill", "queue", "--from", "2024-01-01", "--to", "2024-12-31")
    person.onbeat("backfill", "queue", "--from", "2024-01-01T00:00:00Z", "--to", "2024-01-01T00:19:59Z")
    (started,) = eventually(receiver.open)

    listed = person.runs("queue")
    assert len({run["scheduledTime"] for run in listed}) == len(listed) == 1200
    assert [run["reason"] for run in listed[-2:]] == ["ConcurrencyLimit", "Started"]
    table = person.onbeat("runs", "queue")
    assert len(table.stdout.splitlines()) == 31 and "--limit 0" in table.stderr

    assert "no run 999999999" in person.refused("cancel", "queue", 999999999)
    assert person.onbeat("cancel", "queue").stdout.count("cancelled") == 1200
    eventually(lambda: started.disconnected)
    assert receiver.seen() == [started]


def test_waiting_for_a_long_queue_sees_the_end_of_each_run(person, receiver):
    receiver.reply("/", hold=True)
    person.apply("long", schedule="* * * * * ? 2024", runHistoryLimit=5000, http={"url": receiver.url()})
    period = ("--from", "2024-01-01T00:00:00Z", "--to", "2024-01-01T00:34:59Z")
    with person.start("backfill", "long", *period, "--wait") as waiting:
        assert any("0 of 2,100 runs ended" in line for line in waiting.stderr)
        person.onbeat("cancel", "long")
        _, notes = waiting.communicate(timeout=90)
    assert (waiting.returncode, notes.splitlines()[-1]) == (1, "2,100 of 2,100 runs ended, 2,100 without success")


def test_waiting_outlives_the_executor_that_was_asked(installation, person, receiver):
    receiver.reply("/", hold=True)
    person.apply("slow", recoveryPolicy="Rerun", http={"url": receiver.url()})
    with person.start("run", "slow", "--wait") as waiting:
        eventually(receiver.open)
        for executor in installation.executors(person.namespace):
            os.kill(executor.pid, signal.SIGKILL)
        eventually(lambda: receiver.seen()[0].disconnected)
        receiver.release("/")
        assert waiting.wait(90) == 0
    assert len({request.headers["Idempotency-Key"] for request in receiver.seen()}) == 1
