"""The launcher: forks supervisors, so that no attempt waits for an interpreter to start."""

import gc
import os
import signal
import socket
import sys
import traceback

from onbeat.actions.child.supervisor import adopt_orphans, supervise
from onbeat.actions.functions import load


def main() -> None:
    executor = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # What a killed supervisor leaves would otherwise stay as zombies under the executor, which is a pod's process 1.
    adopt_orphans()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    load("os:getpid")  # the first call compiles a pattern, which each child would otherwise do again
    gc.freeze()  # or a collection in each child would copy every shared page
    while descriptors := socket.recv_fds(executor, 1, 1)[1]:
        if os.fork() == 0:
            try:
                executor.close()
                supervise(socket.socket(fileno=descriptors[0]))
            except ConnectionError:
                pass  # the executor is gone, and the attempt with it
            except BaseException:
                traceback.print_exc(file=sys.stderr)
            finally:
                os._exit(0)
        os.close(descriptors[0])


main()
