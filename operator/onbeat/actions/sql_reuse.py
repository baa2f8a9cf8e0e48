"""Which sessions may serve a further attempt, and how they are made as good as new."""

import re
from time import monotonic

from psycopg.pq import TransactionStatus

from onbeat.actions.base import Host, Service
from onbeat.actions.reuse import Reuse
from onbeat.actions.sql_session import Session

PACE = 0.002  # seconds that a statement takes on a new session, at best
OLDEST = 5  # seconds; a login's settings, and its right to connect, are read only when a session begins

# What DISCARD ALL does not undo: a custom setting stays defined, and these extensions have a memory of their own.
LASTING_STATEMENT = re.compile(r"""\b(set_config|setseed|load\s*'|set\s+(session\s+|local\s+)?["\w]+\.)""", re.I)
LASTING_EXTENSIONS = "select bool_or(extname ~ '^(dblink|pl(python|perl|tcl|v8))') from pg_catalog.pg_extension"


class Sessions(Service):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.reuse: Reuse[Session] = Reuse(PACE)


def reusable(session: Session, statement: str) -> bool:
    """For a session whose statement has succeeded."""
    return (
        session.direct
        and session.pg.transaction_status == TransactionStatus.IDLE
        and monotonic() - session.opened < OLDEST
        and not LASTING_STATEMENT.search(statement)
    )


async def renew(session: Session) -> bool:
    """Says whether it could be done. Raises Failure if the session has ended."""
    await session.execute("discard all")
    session.renewable = session.renewable or await session.value(LASTING_EXTENSIONS) != "t"
    return session.renewable
