import asyncio
import json
import os
import sys

import pytest

from tests.actions.support import AWKWARD, SAMPLES, new_attempt, stop
from tests.support.eventually import eventually_async
from tests.support.processes import is_running


def call(name, **kwargs):
    return {"python": {"function": name if ":" in name else f"{SAMPLES}:{name}", "kwargs": kwargs}}


@pytest.mark.parametrize(("name", "in_executor"), [("plain", False), ("on_loop", True)])
async def test_a_function_gets_its_context_and_arguments(bench, name, in_executor):
    sys.modules.pop(SAMPLES, None)
    attempts = [new_attempt(item=AWKWARD) for _ in range(5)]
    outcomes = await asyncio.gather(*(bench.run(call(name, a=["$(ONBEAT_ITEM)", 1]), each) for each in attempts))
    for attempt, outcome in zip(attempts, outcomes, strict=True):
        result = json.loads(outcome.result)
        assert (result.pop("pid") == os.getpid()) == in_executor
        assert result == {"item": AWKWARD, "kwargs": {"a": [AWKWARD, 1]}, "year": 2027}
        assert attempt.output.text() == ("logged 1\n" if in_executor else "printed\nlogged 1\n")
    assert (SAMPLES in sys.modules) == in_executor


async def test_earlier_results_come_parsed(bench):
    upstream = {"JOB": "load", "RUN_ID": "7", "PHASE": "Succeeded", "RESULT": "[2]"}
    attempt = new_attempt(previous_result='{"a":1}', upstream={f"ONBEAT_UPSTREAM_{k}": v for k, v in upstream.items()})
    assert json.loads((await bench.run(call("follow"), attempt)).result) == [{"a": 1}, [2], "Succeeded", None]


@pytest.mark.parametrize("name", ["misbehave", "misbehave_async"])
async def test_a_misbehaving_function_fails_only_its_attempt(bench, name):
    expected = {"raise": "Exception", "cancel": "Exception", "exit": "Exited"}
    expected |= {"interrupt": "Exception", "close": "Exception"}
    expected |= {"set": "ResultNotJSON", "nan": "ResultNotJSON", "huge": "ResultTooLarge"}
    expected |= {"die": "Exited"} if name == "misbehave" else {}
    assert {how: (await bench.run(call(name, how=how))).reason for how in expected} == expected
    assert (await bench.run(call(name, how="nul"))).result == '["a\ufffdb\ufffd"]'
    outcome = await bench.run(call(name, how="raise"), attempt := new_attempt())
    assert outcome.message == "KeyError: 'missing'"
    assert 'raise KeyError("missing")' in attempt.output.text()


async def test_bad_modules_fail_only_their_attempts(bench, tmp_path, monkeypatch):
    (tmp_path / "dies.py").write_text("import os; os._exit(3)")
    (tmp_path / "broken.py").write_text("def f(:")
    (tmp_path / "hangs.py").write_text("import os; print(os.getpid())\nwhile True: os.system('sleep 1')")
    monkeypatch.syspath_prepend(tmp_path)
    hanging = bench.start(call("hangs:f"), attempt := new_attempt())
    expected = {"absent:f": "ModuleNotFound", "absent": "FunctionNotFound", "dies:f": "Exited"}
    expected |= {"broken:f": "ImportFailed", "json:absent": "FunctionNotFound"}
    assert {name: (await bench.run(call(name))).reason for name in expected} == expected
    pid = int(await eventually_async(lambda: attempt.output.text().strip()))
    await stop(hanging, attempt)
    assert not is_running(pid)


async def test_a_child_does_not_get_the_executors_environment(bench, monkeypatch):
    monkeypatch.setenv("STORE_PASSWORD", "hunter2")
    environment = json.loads((await bench.run(call("environment"))).result)
    assert environment["ONBEAT_JOB"] == "nightly" and "STORE_PASSWORD" not in environment


@pytest.mark.parametrize("name", ["forever", "forever_async"])
async def test_a_stop_waits_for_the_functions_cleanup(bench, name):
    task = bench.start(call(name), attempt := new_attempt())
    await eventually_async(lambda: attempt.output)
    await stop(task, attempt)
    assert "cleaned up" in attempt.output.text()
