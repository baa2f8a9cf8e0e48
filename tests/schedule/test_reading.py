"""How the text of schedules and durations is read, said back and refused."""

import re
from contextlib import suppress
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onbeat.schedule.duration import format_duration, parse_duration
from onbeat.schedule.errors import ScheduleError
from onbeat.schedule.parse import parse_schedule
from onbeat.schedule.rule import Rule
from onbeat.schedule.upcoming import upcoming
from onbeat.schedule.words import describe
from tests.schedule.matcher import seeded, utc


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0 30 2 * * ?", "at 02:30 every day (UTC)"),
        ("cron_tz=Europe/Berlin 0 9 * * 1-5", "at 09:00 on Monday to Friday (Europe/Berlin)"),
        ("0 0 9 ? * 1-5", "at 09:00 on Sunday to Thursday (UTC)"),
        ("0 9,17 * * 6-7", "at 09:00 and 17:00 on Saturday and Sunday (UTC)"),
        ("0 9 * * fri-sun", "at 09:00 on Friday to Sunday (UTC)"),
        ("* * * * *", "every minute (UTC)"),
        ("* * * * * ?", "every second (UTC)"),
        ("*/15 9-16 * * *", "every 15 minutes from 09:00 to 16:59 (UTC)"),
        ("*/25 * * * *", "at minutes 0, 25 and 50 of every hour (UTC)"),
        ("5 */2 * * *", "at minute 5 of every 2 hours (UTC)"),
        ("30 * * * * ?", "at second 30 of every minute (UTC)"),
        ("0 0 1,15 * MON", "at 00:00 on the 1st and 15th of the month and also on every Monday (UTC)"),
        ("0 0 LW * *", "at 00:00 on the last weekday of the month (UTC)"),
        ("0 0 15W,L * *", "at 00:00 on the last day and the weekday nearest the 15th of the month (UTC)"),
        ("0 0 * * 5L", "at 00:00 on the last Friday of the month (UTC)"),
        ("0 0 0 ? NOV 5#4 2028", "at 00:00 on the 4th Thursday of November in 2028 (UTC)"),
        ("0 2 31 2 *", "at 02:00 on the 31st of February (UTC), which never comes"),
        ("@EVERY 90s", "every 1m30s"),
        ("@at 2027-03-14T08:00:00+01:00", "once, at 2027-03-14T07:00:00Z"),
        ("@manual", "only on request"),
    ],
)
def test_words(text, words):
    assert describe(Rule((text,))) == words


def test_words_include_the_bounds():
    rule = Rule(("@every 1h",), start=utc("2027-01-01"), max_runs=3, fixed_delay=True, calendars=("holidays",))
    assert describe(rule) == (
        "every 1h, counted from the end of the previous run, from 2027-01-01T00:00:00Z, 3 times at most, "
        "except as excluded by holidays"
    )


@pytest.mark.parametrize(
    ("text", "zone", "message"),
    [
        ("60 * * * *", None, "minute field '60': 60 is out of range; allowed are 0-59"),
        ("0 0 * * MONDAY", None, "write MON"),
        ("0 9 * * 1, 3", None, "a blank splits the list at '1,'"),
        ("0 9 * * 1-5 /usr/bin/backup", None, "'/usr/bin/backup' is a command"),
        ("H * * * *", None, "jitter"),
        ("0 0 9 * * 1", None, "SUN to Quartz but MON to Spring"),
        ("0 0 12 15 * MON", None, "list two schedules"),
        ("0 0 * * 1#1,1#3", None, "list them in schedules"),
        ("0 0 1-5W * *", None, "day-of-month field '1-5W'"),
        ("\N{ARABIC-INDIC DIGIT ONE} * * * *", None, "minute field"),
        ("@every 1d", None, "write 24h"),
        ("@every 1500ms", None, "whole seconds"),
        ("@every 0", None, "at least 1s"),
        ("@at 2027-03-14T07:00:00", None, "with an offset"),
        ("@daily 5", None, "remove '5'"),
        ("TZ=Asia/Tokyo @daily", "Europe/Berlin", "contradicts"),
        ("@daily", "europe/berln", "did you mean Europe/Berlin?"),
        ("@daily", "../zones", "unknown time zone"),
        ("@daily", "Local", "unknown time zone"),
        ("1," * 1000, None, "the most is 1024"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_refusal_says_the_fix(text, zone, message):
    with pytest.raises(ScheduleError, match=re.escape(message)):
        parse_schedule(text, zone or "UTC")


@seeded(400)
@given(st.integers(0, 6), st.text("0123579*?/,-#LWFRI", min_size=1, max_size=5), st.booleans())
def test_any_field_is_either_refused_or_usable(index, text, quartz):
    words = ["0", "0", "0", "?" if index == 5 else "*", "*", "?", "*"]
    words[index] = text
    rule, after = Rule((" ".join(words if quartz else words[1:6]),)), utc("2027-01-01")
    with suppress(ScheduleError):
        slot = next(upcoming(rule, after, calendars={}), None)
        assert describe(rule)
        assert slot is None or slot > after


@pytest.mark.parametrize(("text", "seconds"), [("90s", 90), ("1h30m", 5400), ("1.5h", 5400), ("0", 0), ("250ms", 0.25)])
def test_durations(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["", "5", "-5s", "1h 30m", "1H", "5s\n", "9999999h"])
def test_wrong_durations(text):
    with pytest.raises(ScheduleError, match="duration"):
        parse_duration(text)


@seeded(100)
@given(st.timedeltas(timedelta(0), timedelta(days=9999)))
def test_durations_read_back(duration):
    assert parse_duration(format_duration(duration)) == duration
