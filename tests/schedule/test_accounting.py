"""Whenever and however often `plan` is called, it accounts for each slot once, and for the right reason."""

from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from onbeat.schedule.calendar import Calendar
from onbeat.schedule.plan import Owed, plan
from onbeat.schedule.rule import Rule
from onbeat.schedule.zones import load_zone
from tests.schedule.matcher import changes, expressions, seeded

SPAN = 36 * 3600
seconds = st.integers(0, SPAN).map(lambda n: timedelta(seconds=n)) | st.integers(0, 36).map(
    lambda n: timedelta(hours=n)
)
windows = st.lists(st.tuples(st.integers(0, 1439), st.integers(1, 300)), max_size=14)
edits = st.lists(
    st.tuples(expressions, seconds, st.none() | seconds, st.sampled_from([None, None, "Gone"])), max_size=2
)


def calendar_of(zone, spans):
    def clock(minute):
        return f"{minute // 60 % 24:02}:{minute % 60:02}"

    return Calendar.from_spec(
        {"timeZone": zone, "windows": [{"from": clock(start), "to": clock(start + length)} for start, length in spans]}
    )


def in_window(zone, spans, slot):
    wall = slot.astimezone(load_zone(zone))
    return any((wall.hour * 60 + wall.minute - start) % 1440 < length for start, length in spans)


def fates(rule, due, skipped, now):
    """The table of late slots in docs/schedules.md, slot by slot."""
    runnable = [slot for slot in due if not skipped[slot]]
    fate = {slot: skipped[slot] for slot in due}
    for slot in runnable:
        late = (now - (slot if rule.misfire == "RunAll" else runnable[-1])).total_seconds()
        if rule.deadline is not None and late > rule.deadline:
            fate[slot] = "DeadlineExceeded"
        elif rule.misfire != "RunAll" and slot != runnable[-1]:
            fate[slot] = "Misfire"
        else:
            fate[slot] = "Misfire" if rule.misfire == "Skip" and rule.deadline is None and late >= 60 else "Run"
    return fate


@seeded(300)
@given(
    expression=expressions,
    change=changes,
    spans=windows,
    edits=edits,
    suspended=st.none() | seconds,
    misfire=st.sampled_from(["RunOnce", "Skip", "RunAll"]),
    deadline=st.none() | st.sampled_from([0, 60, 7200]),
    jitter=st.sampled_from([timedelta(0), timedelta(seconds=90.5)]),
    room=st.sampled_from([100, 1000]),
    stops=st.lists(seconds, min_size=1, max_size=5),
)
def test_each_slot_once(expression, change, spans, edits, suspended, misfire, deadline, jitter, room, stops):
    zone, at = change
    begin = at - timedelta(seconds=SPAN // 2)
    rule = Rule((expression.text,), zone, calendars=("c",), misfire=misfire, deadline=deadline)
    calendars = {"c": calendar_of(zone, spans)}
    owed, skipped, since = [], {}, begin
    for each, until, resumes, skip in [
        *sorted(edits, key=lambda e: e[1]),
        (expression, timedelta(days=2), suspended, None),
    ]:
        resumes = resumes and begin + resumes
        owed.append(Owed(Rule((each.text,), zone, calendars=("c", "absent")), begin + until, resumes or None, skip))
        for slot in each.slots(zone, since, begin + until - timedelta(seconds=1)):
            paused = "Suspended" if resumes and slot < resumes else None
            skipped[slot] = skip or paused or ("Calendar" if in_window(zone, spans, slot) else None)
        since = begin + until
    suspended_until = owed.pop().suspended_until

    cursor, waiting = begin, sorted(skipped)
    for now in sorted(begin + stop for stop in stops):
        while cursor is not None:
            result = plan(
                rule,
                cursor,
                now,
                calendars=calendars,
                owed=owed,
                suspended_until=suspended_until,
                jitter=jitter,
                room=room,
            )
            due = [slot for slot in waiting if slot + jitter <= now and slot < (result.cursor or since)]
            check(result, due, fates(rule, due, skipped, now - jitter))
            cursor, waiting = result.cursor, waiting[len(due) :]
            assert len(result.runs) <= room
            assert cursor == waiting[0] if waiting else cursor is None or cursor >= since
            if not waiting or waiting[0] + jitter > now:
                break
            assert misfire == "RunAll" and result.runs


def check(result, due, fate):
    before = dict(zip(due, [None, *due], strict=False))
    assert [(run.time, run.previous) for run in result.runs] == [(s, before[s]) for s in due if fate[s] == "Run"]
    covered = [run.time for run in result.runs]
    for stretch in result.stretches:
        inside = [slot for slot in due if stretch.first <= slot <= stretch.last and fate[slot] == stretch.reason]
        assert (stretch.first, stretch.last, stretch.count) == (inside[0], inside[-1], len(inside))
        assert (stretch.previous, stretch.at_least) == (before[stretch.first], False)
        assert (stretch.phase == "Missed") == (stretch.reason in ("Misfire", "DeadlineExceeded"))
        covered += inside
    assert sorted(covered) == due
    assert [s.first for s in result.stretches] == sorted(s.first for s in result.stretches)
    assert len(result.stretches) <= 24
    assert result.last_slot == (due[-1] if due else None)
