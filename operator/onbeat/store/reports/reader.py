"""Running a report's query without getting in the way of firing."""

from dataclasses import dataclass
from typing import Any

from psycopg.rows import dict_row

from onbeat.store.link import Link

Row = dict[str, Any]

# Local to the query's transaction, since a connection pooler drops SET. The planner's reasons are in 00_common.sql.
SETTINGS = """
    select set_config('search_path', 'onbeat_routines, onbeat', true), set_config('statement_timeout', '3s', true),
        set_config('jit', 'off', true), set_config('enable_seqscan', 'off', true),
        set_config('enable_bitmapscan', 'off', true), set_config('timezone', 'UTC', true)
"""


@dataclass(frozen=True)
class Reader:
    link: Link
    namespace: str

    async def _read(self, query: str, **params: object) -> list[Row]:
        """The query has the namespace as `%(ns)s`."""
        # As JSON, times come out the same whatever the connection's zone, and `infinity` is no error.
        wrapped = f"select coalesce(json_agg(report), '[]') as rows from ({query}) report"
        async with self.link.connection() as connection:
            cursor = connection.cursor(row_factory=dict_row)
            async with connection.pipeline():  # one transaction and one round trip
                await connection.execute(SETTINGS)
                await cursor.execute(wrapped, {"ns": self.namespace, **params})
            (found,) = await cursor.fetchall()
        return list(found["rows"])
