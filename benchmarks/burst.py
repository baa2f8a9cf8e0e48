"""How late runs start, when many schedules are due at once and when one is."""

import itertools
import time

from benchmarks.figures import Figures, Row, percentile
from benchmarks.lab import DEFAULT_ROOM, NO_OP, PATIENCE, TUNED_ROOM, Lab, jobs, pool_label, sleep_until

APSCHEDULER, QUARTZ, FLOOR = "APScheduler", "Quartz, batches of 100", "Floor"
PEERS = {APSCHEDULER: "apscheduler", QUARTZ: "quartz", FLOOR: "floor"}
P99 = "99th percentile (ms)"
RANKS = {P99: 99, "Median (ms)": 50, "Last (ms)": 100}
EARLY = 0.01  # Quartz starts a run up to 2 ms before its time
WARM_UP = 90


def lateness(lab: Lab, count: int, period: int, slots: int) -> list[list[float]]:
    """For each of these many slots in a row, the seconds from the slot to the start of each run.

    They follow the first slot at which all ran. From then on, a run too few or too many fails the measurement.
    """
    rounds: list[list[float]] = []
    first = (int(time.time()) // period + 1) * period
    starts: list[float] = []
    for slot in itertools.count(first, period):
        # Reading is kept away from the next slot, unless starts are missing and may not have been written out yet.
        for moment in (slot + period - 0.4, slot + period + 0.4):
            sleep_until(moment)
            starts = [started for started in starts + lab.stamps.take() if started >= slot - EARLY]
            late = [started - slot for started in starts if started < slot + period - EARLY]
            if len(late) >= count:
                break
        if len(late) == count:
            rounds.append(late)
        else:
            assert not rounds and slot < first + WARM_UP, f"{len(late):,} runs, not {count:,}, started in {period} s"
        if len(rounds) > slots:
            break
    return rounds[1:]


def ranks(rounds: list[list[float]]) -> Row:
    # A lone schedule has no percentiles within one slot.
    rounds = rounds if len(rounds[0]) > 1 else [list(itertools.chain(*rounds))]
    return {name: [percentile(late, rank) * 1000 for late in rounds] for name, rank in RANKS.items()}


def title(count: int) -> str:
    return f"Slot to start, {count:,} due at once"


def measure_onbeat(lab: Lab, out: Figures, schedules: list[str], period: int, slots: int, rooms: list[int]) -> None:
    with out.trying("onbeat"), lab.onbeat() as onbeat:
        onbeat.pool()
        onbeat.create(jobs(NO_OP | {"schedule": schedule} for schedule in schedules))
        for room in rooms:
            with out.trying(label := pool_label(2, room)):
                onbeat.pool(2, room)
                onbeat.settle()
                out.add(title(len(schedules)), label, ranks(lateness(lab, len(schedules), period, slots)))


def compare(lab: Lab, out: Figures, count: int, slots: int, period: int, slower: dict[str, int]) -> None:
    rooms = [DEFAULT_ROOM, TUNED_ROOM] if count > 1 else [DEFAULT_ROOM]
    measure_onbeat(lab, out, [f"*/{period} * * * * ?"] * count, period, slots, rooms)
    for label, name in PEERS.items():
        every = slower.get(label, period)
        with out.trying(label), lab.database() as db, lab.peer(name, "schedule", db.uri, count, every) as peer:
            peer.wait_until(lambda: "ready" in peer.log.read_text().split(), PATIENCE)
            db.connection.execute("analyze")
            out.add(title(count), label, ranks(lateness(lab, count, every, slots)))


def burst(lab: Lab, out: Figures) -> None:
    """10,000 cron schedules name the same second, and run a no-op (for onbeat, an `async` `python` action). A round is
    one slot. Slots are 6 s apart, and 15 s for APScheduler and 30 s for Quartz, which need the time."""
    slower = {APSCHEDULER: 15, QUARTZ: 30} if out.scale > 0.1 else {}
    compare(lab, out, out.scaled(10_000, 2), out.rounds, 6, slower)


def small_burst(lab: Lab, out: Figures) -> None:
    """The same with 1,000 schedules, and slots 4 s apart."""
    compare(lab, out, out.scaled(1000, 2), out.rounds, 4, {QUARTZ: 6})


def single(lab: Lab, out: Figures) -> None:
    """One schedule, every second. The percentiles are over 100 slots."""
    compare(lab, out, 1, out.scaled(100, 3), 1, {})


def variety(lab: Lab, out: Figures) -> None:
    """As `burst`, but no two schedules are the same, so each has to be worked out alone. They differ in the years that
    they name, and are due at the same slots, 10 s apart."""
    year = time.gmtime().tm_year
    years = (f"{year}-{year + 1},{a},{b},{c}" for a, b, c in itertools.combinations(range(year + 2, year + 45), 3))
    schedules = [f"*/10 * * * * ? {each}" for each in itertools.islice(years, out.scaled(10_000, 2))]
    measure_onbeat(lab, out, schedules, 10, out.rounds, [DEFAULT_ROOM])
