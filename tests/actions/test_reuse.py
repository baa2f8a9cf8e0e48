"""Attempts that start in a crowd take over supervisors, and nothing else, from one another."""

import asyncio
import json

import pytest

from onbeat.actions import processes
from onbeat.actions.reuse import FEW
from tests.actions.support import SAMPLES, new_attempt, shell, stop
from tests.support.eventually import eventually_async
from tests.support.processes import is_running

CROWD = 3 * FEW


@pytest.fixture
def patient(monkeypatch):
    """All but the first few wait for a takeover, however slow the machine is."""
    monkeypatch.setattr(processes, "PACE", 600)


async def results(bench, spec, attempts=None):
    attempts = attempts or [new_attempt(item=str(number)) for number in range(CROWD)]
    outcomes = await asyncio.gather(*(bench.run(spec, attempt) for attempt in attempts))
    assert [each for each in outcomes if each.phase != "Succeeded"] == []
    return [json.loads(each.result) for each in outcomes]


async def test_a_command_gets_nothing_of_the_one_before(bench, patient):
    script = 'echo $PPID "[$MINE]" $(ls $(dirname $ONBEAT_RESULT_FILE)); setsid sleep 600 & echo $!'
    first = shell(f"{script}; echo 1 >$ONBEAT_RESULT_FILE", env=[{"name": "MINE", "value": "private"}])
    attempts = [new_attempt() for _ in range(CROWD)]
    specs = [first] * FEW + [shell(script)] * (CROWD - FEW)
    outcomes = await asyncio.gather(*map(bench.run, specs, attempts))
    supervisors, values, orphans = zip(*(attempt.output.text().split() for attempt in attempts), strict=True)
    assert len(set(supervisors)) == FEW and not any(map(is_running, orphans))
    assert set(values[FEW:]) == {"[]"} and {each.result for each in outcomes[FEW:]} == {None}
    await eventually_async(lambda: not any(map(is_running, supervisors)))


async def test_a_function_gets_nothing_of_the_one_before(bench, patient):
    found = await results(bench, {"python": {"function": f"{SAMPLES}:remember"}})
    assert [rest for _, *rest in found] == [[[str(number)], [f"SEEN_{number}"]] for number in range(CROWD)]
    assert len({supervisor for supervisor, *_ in found}) < CROWD


async def test_stops_and_failed_starts_leave_the_rest_of_a_crowd_alone(bench, patient):
    attempts = [new_attempt() for _ in range(FEW + 1)]
    tasks = [bench.start(shell("echo up; exec sleep 600"), attempt) for attempt in attempts]
    rest = asyncio.gather(*map(bench.run, [{"exec": {"command": ["no-such-program"]}}, shell("true")] * FEW))
    await eventually_async(lambda: all(attempt.output for attempt in attempts[:FEW]))
    for task, attempt in reversed([*zip(tasks, attempts, strict=True)]):
        await stop(task, attempt)
    assert not attempts[-1].output
    assert [each.reason for each in await rest] == ["ProgramNotFound", "Completed"] * FEW


async def test_an_attempt_that_follows_a_crowd_does_not_wait(bench, patient):
    await results(bench, spec := shell("echo 1 >$ONBEAT_RESULT_FILE"))
    assert (await asyncio.wait_for(bench.run(spec), 60)).result == "1"


async def test_slow_attempts_do_not_wait_for_one_another(bench):
    attempts = [new_attempt() for _ in range(CROWD)]
    tasks = [bench.start(shell("echo up; exec sleep 600"), attempt) for attempt in attempts]
    await eventually_async(lambda: all(attempt.output for attempt in attempts))
    await asyncio.gather(*map(stop, tasks, attempts))
