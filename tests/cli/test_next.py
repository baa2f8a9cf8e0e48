import json

import pytest
import yaml
from typer.testing import CliRunner

from onbeat import __version__
from onbeat.cli import app
from tests.support.chart import ROOT

MANIFESTS = """
apiVersion: onbeat.dev/v1alpha1
kind: ScheduledJob
metadata: {name: report}
spec: {schedule: 0 9 * * *, timeZone: Europe/Berlin, excludeCalendars: [closed], http: {url: "http://report"}}
---
apiVersion: onbeat.dev/v1alpha1
kind: ScheduledJob
metadata: {name: paused}
spec: {schedule: "@hourly", suspend: true, http: {url: "http://report"}}
"""
CALENDAR = """---
apiVersion: onbeat.dev/v1alpha1
kind: Calendar
metadata: {name: closed}
spec: {dates: [2027-12-24], holidays: {country: DE}}
"""
FROM_INPUT = ("-f", "-", "--after", "2027-12-23T00:00:00Z", "--count", "2")


def run(*arguments, given=None):
    return CliRunner().invoke(app, ["next", *arguments], input=given)


def test_a_step_that_never_steps_gets_a_hint():
    assert "use @every" in run("*/90 * * * *").stdout
    assert "use @every" not in run("*/15 * * * *").stdout


def test_a_job_that_only_follows_another_need_not_be_ruled_out():
    result = run("-f", str(ROOT / "examples/partitions"), "--after", "2027-01-01T00:00:00Z", "--count=1", "-o", "json")
    assert json.loads(result.stdout) == ["2027-01-01T01:30:00Z"]


@pytest.mark.parametrize(("output", "load"), [("json", json.loads), ("yaml", yaml.safe_load)])
def test_programs_get_utc_times(output, load):
    result = run("@every 90s", "--after", "2027-03-14T08:00:00+01:00", "--count", "2", "-o", output)
    assert load(result.stdout) == ["2027-03-14T07:01:30Z", "2027-03-14T07:03:00Z"]


def test_people_get_words_local_times_and_a_note_on_the_clock_change():
    result = run("30 2 * * *", "--time-zone", "America/New_York", "--after", "2027-03-13T00:00:00Z", "--count", "2")
    assert result.stdout.splitlines() == [
        "At 02:30 every day (America/New_York)",
        "  Sat 2027-03-13 02:30:00 EST  2027-03-13T07:30:00Z",
        "    clocks skip 02:00 to 03:00 on Sun 2027-03-14: it runs once, at the end of the gap",
        "  Sun 2027-03-14 03:00:00 EDT  2027-03-14T07:00:00Z",
    ]


@pytest.mark.parametrize(
    ("schedule", "said"),
    [
        ("TZ=Europe/Berlin 30 2 * * *", "the first pass only"),
        ("TZ=Europe/Berlin */30 2 * * *", "both passes"),
        ("0 0 1-7 * MON", "match either"),
        ("0 2 31 2 *", "No slot will run"),
    ],
)
def test_notes(schedule, said):
    assert said in run(schedule, "--after", "2027-10-30T12:00:00Z").stdout


def test_manifests_bring_their_calendars_and_suspensions():
    shown = run(*FROM_INPUT, given=MANIFESTS + CALENDAR).stdout
    assert "skipped by calendar closed: 3 slots, Fri 2027-12-24 09:00 to Sun 2027-12-26 09:00" in shown
    assert "Suspended.\nNo slot will run." in shown
    chosen = run(*FROM_INPUT, "--job", "report", "-o", "json", given=MANIFESTS + CALENDAR)
    assert json.loads(chosen.stdout) == ["2027-12-23T08:00:00Z", "2027-12-27T08:00:00Z"]


def test_a_calendar_that_is_not_among_the_files_is_named():
    result = run(*FROM_INPUT, given=MANIFESTS)
    assert "Calendar closed" in result.stderr
    assert "2027-12-24" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["60 * * * *"], "minute field"),
        ([""], "0 fields"),
        (["@daily", "--time-zone", "Berlin"], "Europe/Berlin"),
        (["@daily", "--after", "tomorrow"], "RFC 3339"),
        ([], "either"),
        (["-f", "-", "-o", "json"], "--job from report, paused"),
        (["-f", "-", "--job", "other"], "no ScheduledJob named other"),
    ],
)
def test_mistakes_go_to_standard_error(arguments, said):
    result = run(*arguments, given=MANIFESTS + CALENDAR)
    assert (result.exit_code, result.stdout) == (1, "")
    assert said in result.stderr


def test_version():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"onbeat {__version__}\n"
