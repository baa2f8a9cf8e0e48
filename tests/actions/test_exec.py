import asyncio
import os
from signal import SIGKILL

import pytest
from pydantic import ValidationError

from onbeat.actions.base import Stop
from onbeat.actions.processes import Processes
from onbeat.actions.secrets import Secrets
from onbeat.resources.actions import Exec
from tests.actions.support import AWKWARD, new_attempt, shell, signal, stop
from tests.support.eventually import eventually_async
from tests.support.processes import is_running

STUBBORN = "trap '' TERM; sleep 600 & a=$!; setsid sleep 600 & echo $$ $a $!; wait"


async def running(bench, script):
    task = bench.start(shell(script), attempt := new_attempt())
    await eventually_async(lambda: attempt.output.text().endswith("\n"))
    return task, attempt, attempt.output.text().split()


async def test_an_item_arrives_unchanged(bench):
    command = ["sh", "-c", 'printf "%s\\n" "$ONBEAT_ITEM" "$COPY" "$1"', "sh", "$(ONBEAT_ITEM)"]
    spec = {"exec": {"command": command, "env": [{"name": "COPY", "value": "$(ONBEAT_ITEM)"}]}}
    await bench.run(spec, attempt := new_attempt(item=AWKWARD))
    assert attempt.output.text().splitlines() == [AWKWARD] * 3


def test_a_reference_inside_a_script_is_refused():
    with pytest.raises(ValidationError, match="argument of its own"):
        Exec.model_validate(shell("echo $(ONBEAT_ITEM)")["exec"])


async def test_the_environment_is_clean_and_secrets_are_masked(bench, monkeypatch):
    monkeypatch.setenv("STORE_PASSWORD", "hunter2")
    env = [{"name": "TOKEN", "valueFrom": await bench.secret("open-sesame")}]
    script = 'env; ls /proc/$$/fd | xargs echo open; echo "[\\"$TOKEN\\"]" >"$ONBEAT_RESULT_FILE"'
    outcome = await bench.run(shell(script, env=env), attempt := new_attempt())
    lines = bench.host.service(Secrets).mask(attempt.output.text()).splitlines()
    assert "TOKEN=***" in lines and "hunter2" not in str(lines)
    assert outcome.result == '["***"]'


async def test_failures_have_plain_reasons(bench):
    assert (await bench.run(shell("exit 3"))).message == "the command exited with code 3"
    assert (await bench.run(shell("kill -9 $$"))).reason == "Killed"
    assert (await bench.run({"exec": {"command": ["no-such-program"]}})).reason == "ProgramNotFound"
    assert (await bench.run({"exec": {"command": [os.devnull]}})).reason == "StartFailed"
    assert (await bench.run(shell('echo nope >"$ONBEAT_RESULT_FILE"'))).reason == "ResultNotJSON"
    assert (await bench.run(shell('yes | head -c 999999 >"$ONBEAT_RESULT_FILE"'))).reason == "ResultTooLarge"


async def test_the_kernel_is_to_pick_the_command_when_memory_runs_out(bench):
    await bench.run(shell("cat /proc/self/oom_score_adj"), attempt := new_attempt())
    assert attempt.output.text() == "1000\n"


async def test_huge_binary_output_is_cut_to_storable_text(bench):
    await bench.run(shell("head -c 50000000 /dev/zero; printf '\\377end' >&2"), attempt := new_attempt())
    text = attempt.output.text()
    assert attempt.output.written == 50_000_004
    assert text.endswith("\ufffdend") and "\0" not in text and len(text) <= 16384


async def test_many_commands_at_once_keep_their_own_output(bench):
    attempts = [new_attempt(item=str(number)) for number in range(60)]
    await asyncio.gather(*(bench.run(shell("echo $ONBEAT_ITEM"), attempt) for attempt in attempts))
    assert [int(attempt.output.text()) for attempt in attempts] == list(range(60))


async def test_nothing_outlives_a_command_that_ends(bench):
    outcome = await bench.run(shell("sleep 600 & echo $!"), attempt := new_attempt())
    assert outcome.phase == "Succeeded" and not is_running(int(attempt.output.text()))


async def test_a_command_that_exits_cleanly_when_stopped_has_not_succeeded(bench):
    task, attempt, _ = await running(bench, "trap 'echo bye; exit 0' TERM; echo up; sleep 600 & wait")
    await stop(task, attempt)
    assert attempt.output.text() == "up\nbye\n"


async def test_a_stop_ends_even_processes_that_ignore_it(bench):
    task, attempt, pids = await running(bench, STUBBORN)
    await stop(task, attempt)
    assert not any(map(is_running, pids))


async def test_silence_cuts_the_grace_short(bench):
    script = "trap 'echo asked; sleep 4; echo waited' TERM; echo $$; sleep 600 & wait"
    task, attempt, pids = await running(bench, script)
    signal(task, attempt, Stop.DRAIN)
    await eventually_async(lambda: "asked" in attempt.output.text())
    await stop(task, attempt, Stop.SILENCE)
    assert "waited" not in attempt.output.text() and not is_running(pids[0])


async def test_processes_die_with_a_killed_executor(lone_executor, tmp_path):
    file = tmp_path / "pids"
    executor = lone_executor(shell(f"exec >{file}; {STUBBORN}"))
    pids = await eventually_async(lambda: file.exists() and file.read_text().split())
    executor.kill()
    await eventually_async(lambda: not any(map(is_running, pids)))


async def test_the_death_of_a_supervisor_or_the_launcher_harms_no_other_attempt(bench):
    survivor, attempt, pids = await running(bench, "echo $$; exec sleep 600")
    victim, _, [supervisor, program] = await running(bench, "echo $PPID $$; exec sleep 600")
    os.kill(int(supervisor), SIGKILL)
    assert (await victim).reason == "ProcessLost"
    await eventually_async(lambda: not is_running(program))
    launcher, _ = bench.host.service(Processes)._launcher
    launcher.kill()
    launcher.wait()
    assert (await bench.run(shell("true"))).phase == "Succeeded"
    assert is_running(pids[0])
    await stop(survivor, attempt)
