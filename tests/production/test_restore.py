"""After a restore with the commands of docs/postgres.md, no slot that already ran runs again."""

import shutil

import pytest

from onbeat.dev.postgres import Postgres
from onbeat.dev.state import free_port
from tests.production.servers import query, run
from tests.production.site import seconds
from tests.support.eventually import eventually


@pytest.fixture
def server(tmp_path):
    with Postgres(tmp_path / "postgres", settings={"fsync": "off"}) as started:
        yield started


def back_up(site, server):
    """Gives the dump, once the receiver has seen slots that the dump knows nothing of."""
    site.await_firing()
    dump = server.directory / "onbeat.dump"
    run(server, "pg_dump", "--format=custom", "--file", dump, server.uri)
    site.await_firing()
    return dump, site.await_firing()


def restore(server, dump):
    restored = server.create_database("onbeat_restored")
    run(server, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges", "--dbname", restored, dump)
    server.drop_database("onbeat")
    query(server.admin_uri(), "alter database onbeat_restored rename to onbeat")


def await_status_past(site, slot):
    eventually(lambda: seconds(site.status().get("lastScheduleTime", "1970-01-01T00:00Z")) >= slot, interval=0.5)


def test_with_everything_left_running_no_slot_runs_again(site, server):
    site.operate(server.uri)
    site.apply_job()
    dump, forgotten = back_up(site, server)
    (executor,) = site.executors()
    pid = executor.pid

    restore(server, dump)
    site.await_firing()
    assert site.doubled() == []
    covering = "select reason from onbeat.history where to_timestamp(%s) between slot and coalesce(last_slot, slot)"
    assert query(server.uri, covering, forgotten) == [("StoreRestored",)]

    # The same backup on a server that has none of the namespaces' roles.
    server.stop(crash=True)
    shutil.rmtree(server.data)
    # It takes over the address only afterwards: the operator would set up an empty store, and fire from that.
    address, server.port = server.port, free_port()
    restore(server.start(), dump)
    server.port = address
    server.restart()
    site.await_firing()
    assert site.doubled() == []
    assert executor.pid == pid
    site.await_ready()


def test_with_everything_stopped_or_a_new_store_nothing_runs_again_that_the_status_knows(site, server):
    site.operate(server.uri)
    site.apply_job()
    dump, forgotten = back_up(site, server)
    await_status_past(site, forgotten)

    site.cluster.stop()
    restore(server, dump)
    site.cluster.start(operator=False)
    known = site.status()
    site.cluster.start_operator(wait=False)
    site.await_firing()
    assert [slot for slot in site.doubled() if slot <= seconds(known["lastScheduleTime"])] == []

    site.cluster.stop_operator()
    server.drop_database("onbeat")
    known, before = site.status(), site.slots()
    site.operate(server.create_database("onbeat"))
    site.await_firing()
    assert min(site.slots() - before) > seconds(known["lastScheduleTime"])
    assert query(server.uri, "select succeeded >= %s from onbeat.jobs", known["totals"]["succeeded"]) == [(True,)]


def test_the_operator_keeps_a_pool_waiting_until_it_has_compared(site, server):
    site.operate(server.uri)
    site.apply_job()
    site.await_firing()
    noting = """
        create table public.holds (until timestamptz);
        create function public.note_hold() returns trigger language plpgsql security definer
        as 'begin insert into public.holds values (new.held_until); return null; end';
        create trigger note_hold after update on onbeat.pools for each row execute function public.note_hold();
        update onbeat.pools set held_since = now(), held_until = now() + interval '9 seconds'
    """
    query(server.uri, noting)
    eventually(lambda: query(server.uri, "select held_until is null from onbeat.pools") == [(True,)])
    assert query(server.uri, "select max(until) > min(until) from public.holds") == [(True,)]
