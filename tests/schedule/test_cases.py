"""The cases of cron.jsonl. Each line's `oracle` says what computed its slots."""

import json
from datetime import datetime
from itertools import islice
from pathlib import Path

import pytest

from onbeat.schedule.errors import ScheduleError
from onbeat.schedule.parse import parse_schedule
from onbeat.schedule.rule import Rule
from onbeat.schedule.upcoming import upcoming

CASES = [json.loads(line) for line in Path(__file__).with_name("cron.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", [case for case in CASES if "next" in case], ids=lambda case: case["expr"])
def test_slots(case):
    after = datetime.fromisoformat(case["after"])
    rule = Rule((case["expr"],), case["zone"], created=after)
    assert list(islice(upcoming(rule, after, calendars={}), 5)) == [datetime.fromisoformat(t) for t in case["next"]]


@pytest.mark.parametrize("case", [case for case in CASES if "next" not in case], ids=lambda case: case["expr"])
def test_refused(case):
    with pytest.raises(ScheduleError):
        parse_schedule(case["expr"], "UTC")
