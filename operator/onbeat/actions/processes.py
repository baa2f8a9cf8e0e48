"""The executor's side of an attempt that runs in a process of its own. `child` describes the other side."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from onbeat.actions import child
from onbeat.actions.base import Attempt, Failure, Host, Service, Stop
from onbeat.actions.output import Output
from onbeat.actions.reuse import Reuse

# What programs need of the image's environment. The rest, with the store's login, stays with the executor.
INHERITED = (
    *("PATH", "HOME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONHOME"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"),
)
PACE = 0.006  # seconds that a command takes with a new supervisor
READ_SIZE = 1024 * 1024  # the most that a pipe can hold, so one read empties it
START = "import sys; sys.path[:] = sys.argv[1:]; import onbeat.actions.child.__main__"


@dataclass
class Ending:
    code: int  # negative for a signal
    answer: str | None

    def __str__(self) -> str:
        if self.code >= 0:
            return f"exited with code {self.code}"
        hint = ", perhaps for lack of memory" if self.code == -signal.SIGKILL else ""
        return f"was ended by signal {-self.code} ({signal.strsignal(-self.code)}{hint})"


class Processes(Service):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._launcher: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._turn = asyncio.Lock()
        self._supervisors = Reuse(PACE)

    async def run(self, attempt: Attempt, order: Mapping[str, object], env: Mapping[str, str] = {}) -> Ending:
        """Returns, or lets a cancellation through, only when every process of the attempt is gone."""
        # A function runs in a copy of its supervisor's memory, so that must never have held a command's Secrets.
        key = order.get("function")
        control = await self._supervisors.take(key)
        attempt.begun, report = True, None
        try:
            control = control or await self._launch()
            report = await _attend(control, attempt, {**order, "env": {**attempt.values(), **env}})
        except OSError as error:
            raise Failure("StartFailed", f"cannot start a process: {error}") from None
        finally:
            # After a stop, the word to end may still be unread, and would hit the next attempt.
            if control and (report is None or attempt.stop):
                control.close()
                control = None
            self._supervisors.leave(key, control)
        if report is None:
            raise Failure("ProcessLost", "the attempt's supervising process was killed or could not start")
        if report["failure"]:
            raise Failure(*json.loads(report["failure"]))
        return Ending(report["code"], report["result"])

    async def close(self) -> None:
        if self._launcher:
            process, channel = self._launcher
            channel.close()
            await asyncio.to_thread(process.wait)

    async def _launch(self) -> socket.socket:
        """The socket of a new supervisor, which ends when that is closed."""
        async with self._turn:
            control, theirs = socket.socketpair()
            with theirs, ExitStack() as on_failure:
                on_failure.enter_context(control).setblocking(False)
                while True:
                    try:
                        socket.send_fds(self._channel(), [b"."], [theirs.fileno()])
                    except BlockingIOError:
                        await asyncio.sleep(0.01)
                    else:
                        on_failure.pop_all()
                        return control

    def _channel(self) -> socket.socket:
        if self._launcher and self._launcher[0].poll() is not None:
            self._launcher[1].close()
            self._launcher = None
        if self._launcher is None:
            channel, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-u", "-X", "utf8", "-c", START, *sys.path],
                    stdin=theirs.fileno(),
                    env={name: os.environ[name] for name in INHERITED if name in os.environ},
                    # A signal to the executor's group, such as Ctrl-C, must leave the supervisors to do their duty.
                    start_new_session=True,
                )
            channel.setblocking(False)
            self._launcher = process, channel
        return self._launcher[1]


async def _attend(control: socket.socket, attempt: Attempt, order: Mapping[str, object]) -> dict[str, Any] | None:
    """The supervisor's report, or None if it died."""
    loop = asyncio.get_running_loop()
    with ExitStack() as stack:
        # A pipe for each attempt, since a program can change its mode, or hand it to a process that lives on.
        pipe, theirs = os.pipe()
        stack.callback(os.close, pipe)
        try:
            socket.send_fds(control, [b"."], [theirs])
        finally:
            os.close(theirs)
        os.set_blocking(pipe, False)
        stack.callback(_drain, pipe, attempt.output)
        loop.add_reader(pipe, _drain, pipe, attempt.output)
        stack.callback(loop.remove_reader, pipe)
        supervisor = _Supervisor(control, order)
        try:
            return await asyncio.shield(supervisor.report)
        except asyncio.CancelledError:
            report = await supervisor.stop(attempt)
            # A program that exits with 0 when told to stop has not done its work.
            if report is None or report["stopped"] or report["failure"]:
                raise
            return report


class _Supervisor:
    def __init__(self, control: socket.socket, order: Mapping[str, object]) -> None:
        self.control = control
        self.pid: int | None = None
        self.report = asyncio.create_task(self._converse(order))

    async def stop(self, attempt: Attempt) -> dict[str, Any] | None:
        asked = False
        while not self.report.done():
            with suppress(OSError):
                if self.pid is None or attempt.stop in (None, Stop.SILENCE):
                    self.control.shutdown(socket.SHUT_WR)
                elif not asked:
                    self.control.send(child.TERMINATE)
                    asked = True
            with suppress(asyncio.CancelledError):
                await asyncio.wait([self.report])
        return self.report.result()

    async def _converse(self, order: Mapping[str, object]) -> dict[str, Any] | None:
        loop = asyncio.get_running_loop()
        received = b""
        with suppress(ConnectionError):
            await loop.sock_sendall(self.control, json.dumps(order).encode() + b"\n")
            while data := await loop.sock_recv(self.control, 65536):
                received += data
                lines = received.split(b"\n")
                self.pid = int(lines[0]) if len(lines) > 1 else None
                if len(lines) > 2:
                    return dict(json.loads(lines[1]))
        if self.pid:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        return None


def _drain(pipe: int, output: Output) -> None:
    with suppress(BlockingIOError):
        if data := os.read(pipe, READ_SIZE):
            output.write(data)
        else:
            asyncio.get_running_loop().remove_reader(pipe)
