"""`exactlyOnce`: the idempotency key enters a table in the user's database, in the statement's own transaction."""

from collections.abc import Awaitable, Callable

from onbeat.actions.base import Attempt, Failure, Outcome
from onbeat.actions.sql_session import Session, StatementError

FIND = """
select format('%I.%I', nspname, relname) from pg_class join pg_namespace on pg_namespace.oid = relnamespace
where pg_class.oid = to_regclass('onbeat_ledger')
"""
# Under a lock, because IF NOT EXISTS fails when two sessions create the table at once.
CREATE = """
select pg_advisory_xact_lock(hashtext('onbeat_ledger'));
create table if not exists onbeat_ledger (
    idempotency_key text primary key,
    namespace text not null,
    job text not null,
    done_at timestamptz not null default now(),
    result text
)
"""
# A held cursor is evaluated at commit, and this one can't be. So a COMMIT inside the statement fails and undoes
# everything, instead of entering the key with half of the work done.
TRAP = "onbeat.commit_inside_exactly_once"
SET_TRAP = f"declare onbeat_trap cursor with hold for select current_setting('{TRAP}')"
NO_CURSOR, IN_TRANSACTION, BAD_TERMINATION = "34000", "25001", "2D000"


async def once(session: Session, attempt: Attempt, work: Callable[[], Awaitable[Outcome]]) -> Outcome:
    key = attempt.idempotency_key
    # Its full name, since the statement may change the search path.
    ledger = await session.value(FIND) or await _create(session)
    await session.execute(f"begin; {SET_TRAP}")
    enter = f"insert into {ledger} (idempotency_key, namespace, job) values ($1, $2, $3) on conflict do nothing"
    if not await session.value(f"{enter} returning 1", key, attempt.namespace, attempt.job):
        result = await session.value(f"select result from {ledger} where idempotency_key = $1", key)
        return Outcome("Succeeded", "AlreadyDone", "an earlier attempt had committed, so nothing was run", result)
    try:
        outcome = await work()
        await session.execute("close onbeat_trap; reset role")
    except StatementError as error:
        if TRAP in str(error) or error.state in (NO_CURSOR, IN_TRANSACTION, BAD_TERMINATION):
            raise Failure(
                "InvalidStatement",
                "exactlyOnce runs the statement in one transaction, so it can't COMMIT, ROLLBACK, VACUUM or work "
                "CONCURRENTLY: remove that, or exactlyOnce",
            ) from None
        raise
    if outcome.result:
        await session.execute(f"update {ledger} set result = $2 where idempotency_key = $1", (key, outcome.result))
    await session.execute("commit")
    return outcome


async def _create(session: Session) -> str | None:
    try:
        await session.execute(CREATE)
    except StatementError as error:
        raise Failure("LedgerUnavailable", f"exactlyOnce cannot create the table onbeat_ledger: {error}") from None
    return await session.value(FIND)
