"""What runs outside the executor for `exec` and plain `python` attempts. It imports little, to stay cheap to fork.

    executor ── launcher ── supervisors ── the program or function of one attempt each, in a session of its own

The executor sends a supervisor the pipe for the output, its order as a line of JSON, and later perhaps TERMINATE. The
end of that stream means "kill", so the executor's death, by whatever signal, is itself the command. The supervisor
answers with the process's id and, once nothing of the attempt is left, with a line of JSON that says how it ended.
Only then may it get another order: with two attempts at a time, it could not tell whose an orphan is.
"""

TERMINATE = b"T"
GRACE = 5  # seconds from SIGTERM to SIGKILL
