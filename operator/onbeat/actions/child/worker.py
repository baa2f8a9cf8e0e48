"""Starts the attempt's program, or a process that calls its function."""

import inspect
import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from onbeat.actions.context import Context
from onbeat.actions.encoding import BadResult, encode
from onbeat.actions.functions import NotLoaded, explain, load

RESULT = "result"
FAILURE = "failure"
INHERITED = dict(os.environ)


def start(order: dict[str, Any], output: int, directory: Path, executor: socket.socket) -> int:
    """The id of the new process."""
    with _first_to_go():
        if "command" in order:
            env = {**INHERITED, **order["env"], "ONBEAT_RESULT_FILE": str(directory / RESULT)}
            program = subprocess.Popen(order["command"], env=env, stdout=output, stderr=output, start_new_session=True)
            program.returncode = 0  # or Popen would compete with the supervisor to collect it
            return program.pid
        if (pid := os.fork()) == 0:
            _work(order, output, directory, executor)
        return pid


def why_not_started(order: dict[str, Any], error: Exception) -> tuple[str, str]:
    program = order["command"][0] if "command" in order else order["function"]
    if isinstance(error, FileNotFoundError) and error.filename == program:
        hint = "; give each argument as its own item, since there is no shell" if " " in program else ""
        return "ProgramNotFound", f"{program}, or its interpreter, is not in the pool's image{hint}"
    return "StartFailed", f"cannot start {program}: {error}"


@contextmanager
def _first_to_go() -> Iterator[None]:
    """When the pod runs out of memory, the kernel is to pick a process that was started here, and not the executor.

    It has to inherit that: by the time it could be told, it may have children of its own.
    """
    with ExitStack() as stack:
        with suppress(OSError):
            score = os.open("/proc/self/oom_score_adj", os.O_RDWR)
            stack.callback(os.close, score)
            usual = os.read(score, 16)
            os.write(score, b"1000")
            stack.callback(os.write, score, usual)
        yield


def _work(order: dict[str, Any], output: int, directory: Path, executor: socket.socket) -> NoReturn:
    try:
        executor.close()
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        if failure := _call(order, directory):
            (directory / FAILURE).write_text(json.dumps(failure))
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(1)


def _call(order: dict[str, Any], directory: Path) -> tuple[str, ...] | None:
    """Without `kwargs` in the order, it only finds out which kind the function is."""
    # As an exception, so that the function's `finally` and `with` blocks run.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("SIGTERM"))
    try:
        os.environ.update(order["env"])
        function = load(order["function"])
        if "kwargs" in order:
            value = function(Context(lambda: order["env"], _write), **order["kwargs"])
            if inspect.iscoroutine(value):  # an async function behind a plain decorator
                import asyncio

                value = asyncio.run(value)
            answer = encode(value)
        else:
            answer = "async" if inspect.iscoroutinefunction(function) else "plain"
        (directory / RESULT).write_text(answer, encoding="utf-8", errors="backslashreplace")
    except (NotLoaded, BadResult) as error:
        if error.__cause__:
            explain(error.__cause__, _write)
        return error.args
    except BaseException as error:
        return explain(error, _write)
    return None


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
