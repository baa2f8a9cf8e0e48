"""A run's output reaches the person whole, once, and without power over their terminal."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from onbeat.actions.output import Output
from onbeat.cli.logs import added
from tests.support.commands import python
from tests.support.eventually import eventually


def test_following_shows_output_while_the_run_goes_on(person, receiver):
    receiver.reply("/", hold=True)
    person.apply(
        "talk", **python(f"import urllib.request as u; print('one'); u.urlopen('{receiver.url()}'); print('two')")
    )
    person.onbeat("run", "talk")
    with person.start("logs", "-f", "talk") as following:
        assert following.stdout.readline() == "one\n"
        receiver.release("/")
        rest, notes = following.communicate(timeout=60)
    assert rest == "two\n" and "Succeeded" in notes


def test_each_item_and_attempt_is_shown(person):
    source = "import os; i = os.environ['ONBEAT_ITEM']; print(i, os.environ['ONBEAT_ATTEMPT']); exit(i == 'b')"
    person.apply("fan", forEach={"items": ["a", "b"]}, retry={"maxAttempts": 2, "backoff": "1s"}, **python(source))
    run = int(person.onbeat("run", "fan", "--wait", status=1).stdout)
    shown = person.onbeat("logs", run)
    assert shown.stdout == "a 1\nb 1\nb 2\n"
    assert "attempt 1: Failed" in shown.stderr and "1 of 2 items succeeded" in shown.stderr
    items = json.loads(person.onbeat("logs", run, "-o", "json").stdout)["items"]
    assert [[each["output"] for each in item["attempts"]] for item in items] == [["a 1\n"], ["b 1\n", "b 2\n"]]


def test_following_does_not_wait_for_an_item_that_has_ended_meanwhile(person, receiver):
    for path in ("/a", "/b"):
        receiver.reply(path, hold=True)
    items = {"items": ["a", "b", "c"], "parallelism": 2}
    person.apply("queue", forEach=items, http={"url": receiver.url("/$(ONBEAT_ITEM)")})
    person.onbeat("run", "queue")
    eventually(lambda: len(receiver.open()) == 2)
    with person.start("logs", "-f", "queue") as following:
        assert "item 'a'" in following.stderr.readline()
        receiver.release("/b")
        eventually(lambda: len(receiver.seen()) == 3)
        receiver.release("/a")
        _, notes = following.communicate(timeout=60)
    assert "3 of 3 items succeeded" in notes and "Pending" not in notes


def test_an_ascii_locale_does_not_stop_accents(person):
    person.apply("accents", exec={"command": ["echo", "Käse"]})
    person.onbeat("run", "accents", "--wait")
    assert "Käse" in person.onbeat("logs", "accents", LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0").stdout


def test_output_and_messages_cannot_drive_the_terminal(person):
    person.apply("rude", **python(r"print('\x1b[31m[bold]red\x1b[0m \x1b]0;title\x07 \x1b[2J \x9b2J'); exit(1)"))
    waited = person.onbeat("run", "rude", "--wait", status=1)
    shown = person.onbeat("logs", "rude")
    assert shown.stdout == "[bold]red \\x1b]0;title\\x07 \\x1b[2J \\x9b2J\n"
    assert not {"\x1b", "\x07", "\x9b"} & set(waited.stderr + shown.stderr + person.onbeat("runs").stdout)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(0, 1200), max_size=12))
def test_following_loses_and_repeats_nothing_when_the_output_outgrows_what_is_kept(bursts):
    output, written, shown, last = Output(), "", "", ""
    for burst, lines in enumerate(bursts):
        text = "".join(f"{burst} é {line}\n" for line in range(lines))
        output.write(text.encode())
        written += text
        shown += added(last, last := output.text())
    assert shown == written
