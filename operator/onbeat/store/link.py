"""Connections to the store that fail fast, and come back by themselves."""

import asyncio
import contextlib
import hashlib
import os
import socket
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import orjson
import psycopg
from psycopg import errors, sql
from psycopg.abc import ConnDict, QueryNoTemplate
from psycopg.rows import AsyncRowFactory, tuple_row
from psycopg.types.json import set_json_loads

from onbeat.store.errors import Refused, StoreError, Unavailable, Unusable
from onbeat.uris import URI_FORM, read_uri

Row = TypeVar("Row")
Params = Sequence[object] | Mapping[str, object] | None
Connection = psycopg.AsyncConnection[tuple[Any, ...]]

TIMEOUT = 15.0
DEFAULTS = {
    "application_name": "onbeat",
    "connect_timeout": "3",
    "target_session_attrs": "read-write",
    "keepalives_idle": "10",
    "keepalives_interval": "3",
    "keepalives_count": "3",
}


def to_json(data: object) -> str:
    return orjson.dumps(data).decode()


class Link:
    """Up to `size` connections. Every call is one statement in autocommit, so a pooler in transaction mode will do."""

    def __init__(self, uri: str, *, ca: str | None = None, size: int = 1) -> None:
        self.uri = uri  # may be replaced; new connections then use the new one
        self.breaks = 0  # how many connections have been lost
        self._ca_file: str | None = None
        self._files = contextlib.ExitStack()
        if ca:
            file = self._files.enter_context(tempfile.NamedTemporaryFile("w", suffix=".pem"))  # noqa: SIM115
            file.write(ca)
            file.flush()
            self._ca_file = file.name
        self._room = asyncio.Semaphore(size)
        self._idle: list[Connection] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        while self._idle:
            await self._take().close()
        self._files.close()

    async def rows(
        self, query: QueryNoTemplate, params: Params = None, *, timeout: float = TIMEOUT
    ) -> list[tuple[Any, ...]]:
        return await self.rows_as(tuple_row, query, params, timeout=timeout)

    async def rows_as(
        self, factory: AsyncRowFactory[Row], query: QueryNoTemplate, params: Params = None, *, timeout: float = TIMEOUT
    ) -> list[Row]:
        """Raises StoreError."""
        async with self.connection(timeout) as connection:
            cursor = await connection.cursor(row_factory=factory, binary=True).execute(query, params)
            return await cursor.fetchall() if cursor.description else []

    async def value(self, query: QueryNoTemplate, params: Params = None, *, timeout: float = TIMEOUT) -> Any:
        """The first column of the first row, or None."""
        rows = await self.rows(query, params, timeout=timeout)
        return rows[0][0] if rows else None

    @contextlib.asynccontextmanager
    async def connection(self, timeout: float = TIMEOUT) -> AsyncIterator[Connection]:
        """A connection for `timeout` seconds at most. Raises StoreError."""
        async with self._room:
            connection = self._take() if self._idle else await self._connect()
            # Cancelling a query needs an answer from the server, which a frozen one never gives.
            timer = asyncio.get_running_loop().call_later(timeout, _sever, connection)
            try:
                yield connection
            except errors.ReadOnlySqlTransaction as error:
                await connection.close()
                raise Unavailable("the store has become a standby") from error
            except psycopg.Error as error:
                raise _translated(error) from error
            finally:
                timer.cancel()
                if connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE:
                    self._keep(connection)
                else:
                    self.breaks += 1
                    await connection.close()
                    # Whatever broke this one has most likely broken the others.
                    while self._idle:
                        await self._take().close()

    def _take(self) -> Connection:
        return self._idle.pop()

    def _keep(self, connection: Connection) -> None:
        self._idle.append(connection)

    async def _connect(self) -> Connection:
        settings = _settings(self.uri, self._ca_file)
        try:
            connection = await psycopg.AsyncConnection.connect(autocommit=True, prepare_threshold=None, **settings)
        except psycopg.Error as error:
            said = _one_line(error).rpartition("All failures were: ")[2]  # with several hosts, the last is said twice
            fix = "; check store.caBundle, and that the URI's host is a name in the server's certificate"
            raise Unavailable(f"cannot connect to the store: {said}{fix if 'certificate' in said else ''}") from error
        set_json_loads(orjson.loads, connection)
        return connection


class ListeningLink(Link):
    """One connection that also passes on a namespace's hints, during calls and between them."""

    def __init__(self, uri: str, namespace: str, on_hint: Callable[[str], None], *, ca: str | None = None) -> None:
        super().__init__(uri, ca=ca)
        self._channel = f"onbeat_{hashlib.sha256(namespace.encode()).hexdigest()[:32]}"
        self._on_hint = on_hint
        self._listening: Connection | None = None
        self._socket = -1

    @contextlib.asynccontextmanager
    async def connection(self, timeout: float = TIMEOUT) -> AsyncIterator[Connection]:
        async with super().connection(timeout) as connection:
            if connection is not self._listening:
                # A pooler makes up the process id that it gives its client. LISTEN would stay behind on a shared
                # session, whose hints then fill the pooler's log, and the memory of clients that never read them.
                ((pid,),) = await (await connection.execute("select pg_backend_pid()")).fetchall()
                if pid == connection.info.backend_pid:
                    await connection.execute(sql.SQL("listen {}").format(sql.Identifier(self._channel)))
                    connection.add_notify_handler(lambda notice: self._on_hint(notice.payload))
                self._listening = connection
            yield connection

    def _keep(self, connection: Connection) -> None:
        super()._keep(connection)
        self._socket = connection.fileno()
        asyncio.get_running_loop().add_reader(self._socket, self._read, connection)

    def _take(self) -> Connection:
        asyncio.get_running_loop().remove_reader(self._socket)
        return super()._take()

    def _read(self, connection: Connection) -> None:
        loop = asyncio.get_running_loop()
        loop.remove_reader(self._socket)  # libpq closes the socket if the server has gone
        try:
            connection.pgconn.consume_input()
        except psycopg.Error:
            self._idle.clear()
            connection.pgconn.finish()
            self.breaks += 1
            return
        loop.add_reader(self._socket, self._read, connection)
        while notice := connection.pgconn.notifies():
            self._on_hint(notice.extra.decode(errors="replace"))


def store_settings(uri: str) -> ConnDict:
    if (given := read_uri(uri)) is None:
        raise Unusable(f"the store's URI can't be read: write it as {URI_FORM}")
    return given


def _settings(uri: str, ca_file: str | None) -> dict[str, Any]:
    given = store_settings(uri)
    if ca_file:
        # Providers hand out URIs with sslmode=require or prefer, which must not turn the check off unnoticed.
        mode = "verify-ca" if given.get("sslmode") == "verify-ca" else "verify-full"
        given |= {"sslmode": mode, "sslrootcert": ca_file}
    return {**DEFAULTS, **given}


def _sever(connection: Connection) -> None:
    with contextlib.suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(connection.fileno())) as duplicate:
        duplicate.shutdown(socket.SHUT_RDWR)


def _one_line(error: psycopg.Error) -> str:
    return error.diag.message_primary or " ".join(str(error).split())


def _translated(error: psycopg.Error) -> StoreError:
    if isinstance(error, errors.NoDataFound) or error.sqlstate == errors.ObjectNotInPrerequisiteState.sqlstate:
        return Refused(_one_line(error))
    if isinstance(error, psycopg.OperationalError):
        return Unavailable(f"the store does not answer: {_one_line(error)}")
    return StoreError(_one_line(error))
