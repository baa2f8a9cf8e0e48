"""One attempt's connection to a user's Postgres. It is never reused, so no setting or lock reaches another attempt."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.pq import DiagnosticField, ExecStatus
from psycopg.pq.abc import PGresult

from onbeat.actions.base import Failure
from onbeat.actions.output import Output
from onbeat.actions.sql_relay import Relay
from onbeat.uris import URI_FORM, read_uri

ROW_LIMIT = 8 * 2**20
DEFAULTS: dict[str, str | int | None] = {
    "connect_timeout": "10",
    "fallback_application_name": "onbeat",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}

OnRow = Callable[[PGresult], None]


class StatementError(Failure):
    """The server's answer to a statement."""

    def __init__(self, result: PGresult) -> None:
        fields = (DiagnosticField.MESSAGE_PRIMARY, DiagnosticField.MESSAGE_DETAIL, DiagnosticField.MESSAGE_HINT)
        self.state = (result.error_field(DiagnosticField.SQLSTATE) or b"").decode()
        text = b"; ".join(filter(None, map(result.error_field, fields))) or result.error_message
        super().__init__("SQLError", f"{text.decode(errors='replace')} (SQLSTATE {self.state})")


class Session:
    """Drives libpq itself: psycopg's cursors would hold all rows in memory, or refuse several statements in one."""

    def __init__(self, connection: psycopg.AsyncConnection, output: Output) -> None:
        self._connection = connection
        self.pg = connection.pgconn
        self.pg.notice_handler = lambda notice: output.write(notice.error_message)
        self._output = output
        self._relay = Relay(self.pg.socket)
        self.status = ""

    @classmethod
    async def open(cls, uri: str, output: Output) -> Self:
        if (given := read_uri(uri.strip())) is None:
            raise Failure("InvalidConnection", f"the connection's Secret must hold a URI such as {URI_FORM}")
        settings = make_conninfo("", **(DEFAULTS | given | {"client_encoding": "UTF8"}))
        try:
            return cls(await psycopg.AsyncConnection.connect(settings, autocommit=True), output)
        except psycopg.Error as error:
            raise Failure("ConnectionFailed", " ".join(str(error).split())) from None

    def close(self) -> None:
        self.pg.finish()
        self._relay.close()

    async def cancel(self) -> None:
        with suppress(psycopg.Error):
            await self._connection.cancel_safe(timeout=2)

    async def value(self, statement: str, *params: str | None) -> str | None:
        """The first column of the last row."""
        cells: list[bytes | None] = [None]
        await self.execute(statement, params, lambda row: cells.append(row.get_value(0, 0)))
        return None if cells[-1] is None else cells[-1].decode()

    async def execute(
        self,
        statement: str,
        params: Sequence[str | None] = (),
        on_row: OnRow | None = None,
        on_table_end: Callable[[], None] | None = None,
    ) -> None:
        """Raises StatementError, or another Failure after which the session is of no more use."""
        if any("\0" in text for text in (statement, *params) if text):
            raise Failure("InvalidStatement", "Postgres takes no NUL character in a statement or its params")
        try:
            if params:
                self.pg.send_query_params(statement.encode(), [None if p is None else p.encode() for p in params])
            else:
                self.pg.send_query(statement.encode())
            self.pg.set_single_row_mode()
            while self.pg.flush():
                await self._relay.send()
            await self._relay.send()
            await self._receive(on_row, on_table_end)
        except (psycopg.Error, OSError):
            raise Failure("ConnectionLost", "the connection broke; the statement may have committed") from None

    async def _receive(self, on_row: OnRow | None, on_table_end: Callable[[], None] | None) -> None:
        error = None
        while True:
            if self.pg.is_busy():
                try:
                    await self._next_message()
                except (psycopg.Error, OSError):
                    if error is None:
                        raise
                    raise error from None
            if (result := self.pg.get_result()) is None:
                break
            if result.status == ExecStatus.SINGLE_TUPLE:
                if on_row:
                    on_row(result)
            elif result.status == ExecStatus.FATAL_ERROR:
                error = error or StatementError(result)
            elif result.status in (ExecStatus.COPY_IN, ExecStatus.COPY_OUT):
                raise Failure("InvalidStatement", "COPY from STDIN or to STDOUT has no other end here: use exec")
            else:
                self.status = (result.command_status or b"").decode()
                if result.status == ExecStatus.TUPLES_OK and on_table_end:
                    on_table_end()
        if error:
            raise error

    async def _next_message(self) -> None:
        size, written = 0, self._output.written
        while self.pg.is_busy():
            if self._output.written > written:  # notices are not held, however many they are
                size, written = 0, self._output.written
            size += await self._relay.receive()
            if size > ROW_LIMIT:
                raise Failure("ResultTooLarge", f"a row is larger than {ROW_LIMIT // 2**20} MiB: select less")
            self.pg.consume_input()
