"""`onbeat backfill`."""

import re
import secrets
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from typing import Annotated

import typer

from onbeat.cli.connecting import Context, Job, Namespace, with_client
from onbeat.cli.output import Output, emit, note
from onbeat.cli.run import Wait, see_through
from onbeat.cli.targets import current_job
from onbeat.cli.text import plural
from onbeat.schedule.errors import ScheduleError
from onbeat.schedule.instants import format_time, parse_time
from onbeat.schedule.plan import Slot
from onbeat.schedule.rule import Rule
from onbeat.schedule.upcoming import slots_between
from onbeat.schedule.zones import load_zone
from onbeat.web.client import Client
from onbeat.web.cluster import Problem
from onbeat.web.coming import calendars_of
from onbeat.web.protocol import PAGE

MOST = 100_000


def backfill(
    job: Job,
    first: Annotated[str, typer.Option("--from", help="An RFC 3339 time, or a date in the job's time zone.")],
    last: Annotated[str, typer.Option("--to", help="The same. Both ends are included, and a date as a whole.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the slots, and run nothing.")] = False,
    wait: Wait = False,
    output: Output = None,
    namespace: Namespace = None,
    context: Context = None,
) -> None:
    """Run a job once for each of its past slots in a period, oldest first. At most 100,000 at a time."""

    async def request(client: Client) -> None:
        stored = await current_job(client, job)
        name, rule = stored["name"], Rule.from_json(stored["rule"])
        slots = await _slots(client, rule, _edge("--from", first, rule, 0), _edge("--to", last, rule, 1))
        span = f"from {format_time(slots[0].time)} to {format_time(slots[-1].time)}"
        note(f"{plural(len(slots), 'run')} of {name}, {span}{'. None was requested.' * dry_run}")
        if dry_run:
            times = [format_time(slot.time) for slot in slots]
            return emit(times, output) if output else print("\n".join(times))
        key, made = secrets.token_hex(16), []
        for start in range(0, len(slots), PAGE):
            batch = [tuple(slot) for slot in slots[start : start + PAGE]]
            try:
                made += await client.call("backfill", job=name, key=f"{key}-{start}", slots=batch)
            except Problem as problem:
                rest = f"see onbeat runs {name}, then go on with --from {format_time(slots[start].time)}"
                raise Problem(f"{problem}; {rest}") from None
            note(f"Requested {len(made):,} of {len(slots):,}")
        await see_through(client, made, output, wait=wait)

    with_client(namespace, context, request)


async def _slots(client: Client, rule: Rule, first: datetime, last: datetime) -> list[Slot]:
    if first > last:
        raise Problem("--from is later than --to: swap them")
    calendars = await calendars_of(client, [rule])
    if missing := [name for name in rule.calendars if name not in calendars]:
        raise Problem(f"the job's Calendar {missing[0]} does not exist: apply it first")
    # A slot that is still to come gets its own run, and would then have had two.
    now = datetime.now(UTC)
    slots = list(islice(slots_between(rule, first, min(last, now), calendars=calendars), MOST + 1))
    if not slots:
        raise Problem(
            "the job has no past slot in that period: check --from and --to, its calendars and its startTime "
            "(without one, @every has no slots before the job was made)"
        )
    if len(slots) > MOST:
        raise Problem(f"that period has more than {MOST:,} slots: start with --to {format_time(slots[-2].time)}")
    if last > now + timedelta(days=1):
        note("Slots that are still to come are left to the schedule.")
    return slots


def _edge(option: str, text: str, rule: Rule, days_later: int) -> datetime:
    try:
        if not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
            return parse_time(text)
        midnight = datetime.combine(date.fromisoformat(text) + timedelta(days_later), time(), load_zone(rule.time_zone))
        return midnight.astimezone(UTC) - timedelta(seconds=days_later)
    except (ScheduleError, ValueError, OverflowError):
        raise Problem(f"{option}: {text!r} is no time: write 2027-03-14, or 2027-03-14T07:00:00Z") from None
