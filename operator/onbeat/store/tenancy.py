"""Who uses the store: the member clusters, their namespaces, and a login for each of those."""

import hashlib
from dataclasses import dataclass
from importlib.resources import files

from psycopg import sql
from psycopg.conninfo import make_conninfo

from onbeat.store.errors import Unusable
from onbeat.store.link import Connection, Link, store_settings

# They end the session of an executor that froze or vanished while the store was sending to it.
LOGIN_SETTINGS = {"statement_timeout": "60s", "idle_in_transaction_session_timeout": "10s", "tcp_user_timeout": "10s"}

# What says where the store is and how to reach it. Any other setting may be, or lead to, the owner's credentials.
ADDRESS_SETTINGS = (
    *("host", "hostaddr", "port", "dbname", "options", "target_session_attrs", "load_balance_hosts", "connect_timeout"),
    *("sslmode", "sslrootcert", "sslnegotiation", "sslsni", "ssl_min_protocol_version", "channel_binding"),
)


def with_login(uri: str, password: str, user: str | None = None) -> str:
    """The same store with another password or, given a user, with nothing left of the first login."""
    settings = {name: str(value) for name, value in store_settings(uri).items()}
    if user:
        address = {name: settings[name] for name in ADDRESS_SETTINGS if name in settings}
        settings = {"dbname": settings.get("user", "")} | address | {"user": user}
    return make_conninfo("", **settings | {"password": password})


@dataclass(frozen=True)
class Tenancies:
    """One cluster's place in the store. `cluster` is an id that no other cluster has."""

    link: Link
    member: str
    cluster: str
    isolated: bool = True

    async def join(self) -> None:
        """Claims the member name, or renews the claim. Call it every few seconds. Raises Unusable."""
        joined = await self.link.value(
            """
            insert into onbeat.members as m values (%s, %s, onbeat_routines.clock())
            on conflict (name) do update set cluster = excluded.cluster, seen_at = excluded.seen_at
            where m.cluster = excluded.cluster or (
                m.seen_at < excluded.seen_at - interval '1 minute' and not exists (
                    select from onbeat.executors e
                    where e.member = m.name
                        and e.seen_at between excluded.seen_at - interval '1 minute' and excluded.seen_at
                )
            )
            returning true
            """,
            [self.member, self.cluster],
        )
        if not joined:
            name = f"as member {self.member!r}" if self.member else "with no member name"
            raise Unusable(
                f"another live cluster uses this store {name}: give each cluster its own multiCluster.member, "
                "or its own database"
            )

    async def claimant(self) -> str:
        """The cluster that holds the member name."""
        return str(await self.link.value("select cluster from onbeat.members where name = %s", [self.member]))

    async def prepare(self) -> None:
        """Makes or repairs the role that carries the logins' privileges. Raises Unusable."""
        if not self.isolated:
            return
        async with self.link.connection() as connection, connection.transaction():
            await _serialise(connection)
            cursor = await connection.execute(
                "select rolcreaterole or rolsuper, current_database() from pg_roles where rolname = current_user"
            )
            ((may_create_roles, database),) = await cursor.fetchall()
            if not may_create_roles:
                raise Unusable(
                    "the store's login lacks CREATEROLE, which it takes to give each namespace a login: "
                    "ALTER ROLE it, or set store.isolation to None for one trusted team"
                )
            role = await _ensure_role(connection, "executors")
            await connection.execute("set local search_path = onbeat, pg_temp")
            grants = sql.SQL((files(__package__) / "grants.sql").read_text("utf-8"))
            await connection.execute(grants.format(executors=sql.Identifier(role), database=sql.Identifier(database)))

    async def known(self) -> dict[str, str]:
        """The uid of each namespace that this member has in the store."""
        return dict(
            await self.link.rows("select namespace, uid from onbeat.tenancies where member = %s", [self.member])
        )

    async def enter(self, namespace: str, uid: str) -> None:
        """Opens the namespace in the store. If it was made anew in this cluster, its old rows and login go first."""
        made_anew = await self.link.value(
            "select cluster = %s and uid <> %s from onbeat.tenancies where namespace = %s and member = %s",
            [self.cluster, uid, namespace, self.member],
        )
        if made_anew:
            await self.leave(namespace)
        await self.link.rows(
            """
            with opened as (insert into onbeat.namespaces values (%(namespace)s) on conflict do nothing)
            insert into onbeat.tenancies values (%(namespace)s, %(member)s, %(cluster)s, %(uid)s)
            on conflict (namespace, member) do update set cluster = excluded.cluster, uid = excluded.uid
            """,
            {"namespace": namespace, "member": self.member, "cluster": self.cluster, "uid": uid},
        )

    async def login(self, namespace: str, uid: str, password: str) -> str:
        """Makes or repairs the login of an entered namespace, and gives its name."""
        async with self.link.connection() as connection, connection.transaction():
            await _serialise(connection)
            name = await _ensure_role(connection, self.member, namespace, uid)
            role, group = sql.Identifier(name), sql.Identifier(await _ensure_role(connection, "executors"))
            # Hashed here, so that the server's statement log never sees it.
            verifier = connection.pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256").decode()
            await connection.execute(sql.SQL("alter role {} login password {}").format(role, verifier))
            await connection.execute(sql.SQL("grant {} to {}").format(group, role))
            for setting, value in LOGIN_SETTINGS.items():
                await connection.execute(
                    sql.SQL("alter role {} set {} = {}").format(role, sql.Identifier(setting), value)
                )
            await self._replace_login(connection, namespace, name)
            return name

    async def revoke(self, namespace: str) -> None:
        """For a namespace that may be gone: drops its login, which `login` can make again, and keeps its rows."""
        async with self.link.connection() as connection, connection.transaction():
            await _serialise(connection)
            await self._replace_login(connection, namespace, None)

    async def in_use(self, namespace: str) -> bool:
        """Whether one of this member's executors has been there within a minute."""
        query = """
            select true from onbeat.executors where namespace = %s and member = %s
                and seen_at between onbeat_routines.clock() - interval '1 minute' and onbeat_routines.clock() limit 1
        """
        return bool(await self.link.value(query, [namespace, self.member]))

    async def leave(self, namespace: str) -> None:
        """For a namespace that is gone: drops its login, and its rows unless another member has it too."""
        async with self.link.connection(timeout=600) as connection, connection.transaction():
            await _serialise(connection)
            if await self._replace_login(connection, namespace, None):
                await connection.execute("select onbeat_routines.tidy_tenancy(%s, %s)", [namespace, self.member])

    async def _replace_login(self, connection: Connection, namespace: str, name: str | None) -> bool:
        key = [namespace, self.member]
        cursor = await connection.execute(
            """
            select r.rolname from onbeat.tenancies t
            left join pg_roles r on r.rolname = t.login and starts_with(r.rolname, %s)
            where t.namespace = %s and t.member = %s
            """,
            [await _prefix(connection), *key],
        )
        found = await cursor.fetchone()
        if found and found[0] not in (None, name):
            old = sql.Identifier(found[0])
            # Only a member of a role may end its sessions.
            await connection.execute(sql.SQL("grant {} to current_user").format(old))
            await connection.execute("select pg_terminate_backend(pid) from pg_stat_activity where usename = %s", found)
            await connection.execute(sql.SQL("drop owned by {0}; drop role {0}").format(old))
        await connection.execute(
            "update onbeat.tenancies set login = %s where namespace = %s and member = %s", [name, *key]
        )
        return found is not None


async def _serialise(connection: Connection) -> None:
    """Postgres fails one of two concurrent changes to a role or a privilege."""
    await connection.execute("lock table onbeat.formats in exclusive mode")


def _hash(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


async def _prefix(connection: Connection) -> str:
    """Roles belong to the whole server, where a restored copy of the store may stand beside the original."""
    ((database, owner),) = await (await connection.execute("select current_database(), current_user")).fetchall()
    return f"onbeat_{_hash(database, owner)[:8]}_"


async def _ensure_role(connection: Connection, *identity: str) -> str:
    name = await _prefix(connection) + _hash(*identity)[:24]
    if not await (await connection.execute("select from pg_roles where rolname = %s", [name])).fetchall():
        await connection.execute(sql.SQL("create role {}").format(sql.Identifier(name)))
    return name
