"""Watches over the processes of one attempt at a time, and leaves none behind."""

import ctypes
import json
import os
import select
import shutil
import signal
import socket
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from onbeat.actions.child import GRACE, TERMINATE
from onbeat.actions.child.worker import FAILURE, RESULT, start, why_not_started
from onbeat.actions.encoding import RESULT_LIMIT

PR_SET_CHILD_SUBREAPER = 36
LIBC = ctypes.CDLL(None)


def adopt_orphans() -> None:
    if sys.platform == "linux":
        LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def supervise(executor: socket.socket) -> None:
    adopt_orphans()  # so even a process that leaves the group can be found and waited for
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while descriptors := socket.recv_fds(executor, 1, 1)[1]:
        # Unbuffered reads would be slow, so the executor waits for the process's id before it sends anything more.
        with executor.makefile("rb") as stream:
            line = stream.readline()
        if not line.endswith(b"\n"):
            return
        executor.sendall(json.dumps(_attempt(json.loads(line), descriptors[0], executor)).encode() + b"\n")


def _attempt(order: dict[str, Any], output: int, executor: socket.socket) -> dict[str, Any]:
    with ExitStack() as stack:
        try:
            directory = Path(tempfile.mkdtemp(prefix="onbeat-"))
            stack.callback(shutil.rmtree, directory, ignore_errors=True)
            pid = start(order, output, directory, executor)
        except (OSError, ValueError) as error:
            executor.sendall(b"0\n")
            return {"stopped": False, FAILURE: json.dumps(why_not_started(order, error))}
        finally:
            os.close(output)
        ending = stack.enter_context(closing(_Family(pid))).attend(executor)
        return ending | {name: _read(directory / name) for name in (RESULT, FAILURE)}


class _Family:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.code: int | None = None
        self.child_ended, wake = socket.socketpair()
        wake.setblocking(False)
        signal.set_wakeup_fd(wake.detach(), warn_on_full_buffer=False)

    def close(self) -> None:
        os.close(signal.set_wakeup_fd(-1))
        self.child_ended.close()

    def attend(self, executor: socket.socket) -> dict[str, Any]:
        try:
            executor.sendall(b"%d\n" % self.pid)
            while self._reap() and self.code is None and not self._wait(executor, None):
                pass
            stopped = self.code is None
            if stopped and executor.recv(1) == TERMINATE:
                self._signal(signal.SIGTERM)
                deadline = time.monotonic() + GRACE
                while self._reap() and (left := deadline - time.monotonic()) > 0 and not self._wait(executor, left):
                    pass
        finally:
            while self._reap():
                self._signal(signal.SIGKILL)
                self._wait(None, 0.05)
        return {"code": self.code, "stopped": stopped}

    def _wait(self, executor: socket.socket | None, timeout: float | None) -> bool:
        """Until a child ends or the executor speaks. Says whether it was the executor."""
        ready = select.select([self.child_ended, *([executor] if executor else [])], [], [], timeout)[0]
        if self.child_ended in ready:
            self.child_ended.recv(4096)
            return False
        return bool(ready)

    def _reap(self) -> bool:
        """Collects the children that have ended, and says whether any is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.pid:
                    self.code = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def _signal(self, number: int) -> None:
        with suppress(OSError):
            os.killpg(self.pid, number)
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError, ValueError):
                _, parent, group, *_ = stat.read_bytes().rpartition(b")")[2].split()
                if int(parent) == os.getpid() and int(group) != self.pid:
                    os.kill(int(stat.parent.name), number)


def _read(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(RESULT_LIMIT + 1)
