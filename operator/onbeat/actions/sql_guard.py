"""Sees to it that a statement ends with its attempt, and never overlaps another with the same idempotency key."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from time import monotonic
from typing import Any, TypeVar

from onbeat.actions.base import Attempt, Failure, Stop
from onbeat.actions.output import Output
from onbeat.actions.sql_session import Session, StatementError
from onbeat.actions.stopping import finish

T = TypeVar("T")

CANCEL_GRACE = 2  # seconds for a statement to obey a cancel request, before its session is ended
ORPHAN_LIFE = 65  # seconds after which, by the settings below, the server has ended an unreachable client's session

# Behind a pooler the process id that the client was given is made up, and the session is shared: leave it alone.
# Without the first setting a statement outlives its killed client, and commits.
ENTER = """
select case when pg_backend_pid() = $1::bigint then
    concat(
        case when current_setting('server_version_num')::int >= 140000
            then set_config('client_connection_check_interval', '250', false) end,
        set_config('tcp_keepalives_idle', '30', false),
        set_config('tcp_keepalives_interval', '10', false),
        set_config('tcp_keepalives_count', '3', false),
        set_config('tcp_user_timeout', '60000', false)
    ) is not null and pg_try_advisory_lock($2::bigint)
end
"""
EVICT = """
select pg_terminate_backend(pid) from pg_locks
where locktype = 'advisory' and objsubid = 1 and granted and (classid::bigint << 32 | objid::bigint) = $1::bigint
    and database = (select oid from pg_database where datname = current_database())
"""
NOT_ALLOWED = "42501"


async def guarded(uri: str, attempt: Attempt, work: Callable[[Session], Coroutine[Any, Any, T]]) -> T:
    session = await Session.open(uri, attempt.output)
    try:
        await _enter(session, attempt)
        task = asyncio.create_task(work(session))
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            await finish(_interrupt(session, task, attempt), attempt, unless=Stop.SILENCE)
            if not task.cancelled() and task.exception() is None:
                return task.result()
            if task.cancelled() or not isinstance(task.exception(), StatementError):
                session.close()
                if attempt.stop not in (None, Stop.SILENCE):
                    await finish(_await_end(uri, attempt, ORPHAN_LIFE), attempt, unless=Stop.SILENCE)
            raise
        except Failure as failure:
            if not isinstance(failure, StatementError):
                session.close()
                await finish(_await_end(uri, attempt, 0), attempt, unless=Stop.SILENCE)
            raise
    finally:
        session.close()


async def _enter(session: Session, attempt: Attempt) -> None:
    """Takes the key's lock, which its session holds for life. A session that still has it is an earlier attempt's."""
    lock = str(int(attempt.idempotency_key[:15], 16))
    pause = 0.01
    while await session.value(ENTER, str(session.pg.backend_pid), lock) == "f":
        try:
            await session.value(EVICT, lock)
        except StatementError as error:
            # After a rotation to another login, that session can only be waited for.
            if error.state != NOT_ALLOWED:
                raise
        await asyncio.sleep(pause := min(pause * 2, 1))


async def _interrupt(session: Session, task: asyncio.Task[Any], attempt: Attempt) -> None:
    """Asks first, since only the server's answer tells whether the statement had already committed."""
    try:
        if attempt.stop not in (None, Stop.SILENCE):
            await session.cancel()
            await asyncio.wait([task], timeout=CANCEL_GRACE)
    except asyncio.CancelledError:
        pass
    task.cancel()
    await finish(asyncio.wait([task]), attempt)


async def _await_end(uri: str, attempt: Attempt, patience: float) -> None:
    """Ends the attempt's abandoned session from a new one."""
    deadline = monotonic() + patience
    while True:
        with suppress(Failure):
            session = await Session.open(uri, Output())
            try:
                return await _enter(session, attempt)
            finally:
                session.close()
        if monotonic() > deadline:
            return
        await asyncio.sleep(1)
