"""The `sql` action, and the items of `forEach.itemsFrom.sql`."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from psycopg.pq import TransactionStatus
from psycopg.pq.abc import PGresult

from onbeat.actions.base import Action, Attempt, Failure, Host, Outcome
from onbeat.actions.encoding import RESULT_LIMIT, TOO_LARGE
from onbeat.actions.results import result_of, without_result
from onbeat.actions.secrets import Secrets
from onbeat.actions.sql_guard import guarded
from onbeat.actions.sql_ledger import once
from onbeat.actions.sql_session import Session, StatementError
from onbeat.resources.actions import SqlQuery
from onbeat.resources.values import expand
from onbeat.resources.work import MAX_ITEM_LENGTH, MAX_ITEMS

# The ids of Postgres types.
BOOLEAN = 16
NUMBERS = (20, 21, 23, 26, 700, 701, 1700)
JSONS = (114, 3802)

PROTOCOL_VIOLATION, UNKNOWN_PARAMETER, UNUSED_PARAMETER = "08P01", "42P02", "42P18"


class SqlAction(Action):
    async def run(self, attempt: Attempt) -> Outcome:
        sql = self.spec.sql
        assert sql

        async def work(session: Session) -> Outcome:
            if sql.exactly_once:
                return await once(session, attempt, lambda: self._statement(sql, session, attempt))
            outcome = await self._statement(sql, session, attempt)
            if session.pg.transaction_status != TransactionStatus.IDLE:
                raise Failure("InvalidStatement", "the statement has a BEGIN without a COMMIT, so it was rolled back")
            return outcome

        return await guarded(await self.host.service(Secrets).secret(sql.connection.secret_key_ref), attempt, work)

    async def _statement(self, sql: SqlQuery, session: Session, attempt: Attempt) -> Outcome:
        table = _LastTable()
        await _execute(sql, session, attempt, on_row=table.add, on_table_end=table.end)
        try:
            if table.too_large:
                raise Failure("ResultTooLarge", TOO_LARGE)
            return Outcome("Succeeded", message=session.status, result=result_of(table.rows, self.host))
        except Failure as failure:
            return without_result(self, failure)


async def query_items(query: SqlQuery, host: Host, attempt: Attempt) -> list[str]:
    items: dict[str, None] = {}

    def add(row: PGresult) -> None:
        if row.nfields != 1:
            raise Failure("InvalidItems", f"forEach.itemsFrom.sql must select one column, not {row.nfields}")
        if (cell := row.get_value(0, 0)) is None:
            raise Failure("InvalidItems", "forEach.itemsFrom.sql selected a NULL: leave those out with IS NOT NULL")
        if len(item := cell.decode(errors="replace")) > MAX_ITEM_LENGTH:
            raise Failure("InvalidItems", f"an item is longer than {MAX_ITEM_LENGTH} characters: select a key instead")
        items[item] = None
        if len(items) > MAX_ITEMS:
            raise Failure("TooManyItems", f"forEach.itemsFrom.sql selected over {MAX_ITEMS} items: select batches")

    uri = await host.service(Secrets).secret(query.connection.secret_key_ref)
    await guarded(uri, attempt, lambda session: _execute(query, session, attempt, on_row=add))
    return list(items)


async def _execute(query: SqlQuery, session: Session, attempt: Attempt, **handlers: Any) -> None:
    # As text of no stated type, like a quoted literal: the server gives each the type that its place calls for.
    params = [
        param if param is None or isinstance(param, str) else json.dumps(param, ensure_ascii=False)
        for param in expand(query.params or [], attempt.values())
    ]
    try:
        await session.execute(query.statement, params, **handlers)
    except StatementError as error:
        if error.state in (PROTOCOL_VIOLATION, UNKNOWN_PARAMETER, UNUSED_PARAMETER) and "parameter" in str(error):
            raise Failure(
                "WrongParameters",
                f"params has {len(params)}: give one for each $n, with a cast such as $1::text if its type "
                f"is unclear. Postgres says: {error}",
            ) from None
        raise


class _LastTable:
    """The rows of the last statement that returned any. Past the limit, it only notes that they were too many."""

    def __init__(self) -> None:
        self.rows: list[dict[str, object]] | None = None
        self.too_large = False
        self._coming: list[dict[str, object]] = []
        self._size = 0

    def add(self, row: PGresult) -> None:
        if self._size <= RESULT_LIMIT:
            cells = [row.get_value(0, column) for column in range(row.nfields)]
            self._size += 1 + sum(len(cell or b"") for cell in cells)
            named: dict[str, object] = {}
            for column, cell in enumerate(cells):
                name = (row.fname(column) or b"").decode(errors="replace")
                named[f"{name}_{column + 1}" if name in named else name] = _value(cell, row.ftype(column))
            self._coming.append(named)

    def end(self) -> None:
        self.rows, self.too_large = self._coming, self._size > RESULT_LIMIT
        self._coming, self._size = [], 0


def _value(cell: bytes | None, kind: int) -> object:
    if cell is None:
        return None
    text = cell[: RESULT_LIMIT + 1].decode(errors="replace")
    if kind == BOOLEAN:
        return text == "t"
    with suppress(ValueError, RecursionError):
        if kind in JSONS:
            return json.loads(text)
        # A number that JSON lacks, or that a float would round, stays text.
        if kind in NUMBERS and Decimal(text).is_finite() and Decimal(repr(json.loads(text))) == Decimal(text):
            return json.loads(text)
    return text
