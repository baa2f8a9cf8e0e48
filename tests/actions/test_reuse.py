"""Attempts that start in a crowd take over supervisors and sessions, and nothing else, from one another."""

import asyncio
import json

import pytest

from onbeat.actions import processes, sql_reuse
from onbeat.actions.reuse import FEW, Reuse
from onbeat.dev.postgres import Postgres
from tests.actions.support import SAMPLES, counter, new_attempt, shell, sleepers, stop
from tests.production.pgbouncer import pgbouncer
from tests.support.eventually import eventually_async
from tests.support.processes import is_running

CROWD = 3 * FEW
BACKEND = "select pg_backend_pid() as pid"
OTHERS = "select pid from pg_stat_activity where datname = current_database() and application_name = 'onbeat'"


@pytest.fixture
def patient(monkeypatch):
    """All but the first few wait for a takeover, however slow the machine is."""
    monkeypatch.setattr(processes, "PACE", 600)
    monkeypatch.setattr(sql_reuse, "PACE", 600)


async def results(bench, spec, attempts=None):
    attempts = attempts or [new_attempt(item=str(number)) for number in range(CROWD)]
    outcomes = await asyncio.gather(*(bench.run(spec, attempt) for attempt in attempts))
    assert [each for each in outcomes if each.phase != "Succeeded"] == []
    return [json.loads(each.result) for each in outcomes]


async def test_a_command_gets_nothing_of_the_one_before(bench, patient):
    script = 'echo $PPID "[$MINE]" $(ls $(dirname $ONBEAT_RESULT_FILE)); setsid sleep 600 & echo $!'
    first = shell(f"{script}; echo 1 >$ONBEAT_RESULT_FILE", env=[{"name": "MINE", "value": "private"}])
    attempts = [new_attempt() for _ in range(CROWD)]
    specs = [first] * FEW + [shell(script)] * (CROWD - FEW)
    outcomes = await asyncio.gather(*map(bench.run, specs, attempts))
    supervisors, values, orphans = zip(*(attempt.output.text().split() for attempt in attempts), strict=True)
    assert len(set(supervisors)) == FEW and not any(map(is_running, orphans))
    assert set(values[FEW:]) == {"[]"} and {each.result for each in outcomes[FEW:]} == {None}
    await eventually_async(lambda: not any(map(is_running, supervisors)))


async def test_a_function_gets_nothing_of_the_one_before(bench, patient):
    found = await results(bench, {"python": {"function": f"{SAMPLES}:remember"}})
    assert [rest for _, *rest in found] == [[[str(number)], [f"SEEN_{number}"]] for number in range(CROWD)]
    assert len({supervisor for supervisor, *_ in found}) < CROWD


async def test_stops_and_failed_starts_leave_the_rest_of_a_crowd_alone(bench, patient):
    attempts = [new_attempt() for _ in range(FEW + 1)]
    tasks = [bench.start(shell("echo up; exec sleep 600"), attempt) for attempt in attempts]
    rest = asyncio.gather(*map(bench.run, [{"exec": {"command": ["no-such-program"]}}, shell("true")] * FEW))
    await eventually_async(lambda: all(attempt.output for attempt in attempts[:FEW]))
    for task, attempt in reversed([*zip(tasks, attempts, strict=True)]):
        await stop(task, attempt)
    assert not attempts[-1].output
    assert [each.reason for each in await rest] == ["ProgramNotFound", "Completed"] * FEW


async def test_an_attempt_that_follows_a_crowd_does_not_wait(bench, patient):
    await results(bench, spec := shell("echo 1 >$ONBEAT_RESULT_FILE"))
    assert (await asyncio.wait_for(bench.run(spec), 60)).result == "1"


async def test_slow_attempts_do_not_wait_for_one_another(bench, sql, db):
    attempts = [new_attempt() for _ in range(CROWD)]
    tasks = [bench.start(sql("select pg_sleep(600)"), attempt) for attempt in attempts]
    await eventually_async(lambda: len(sleepers(db)) == CROWD)
    await asyncio.gather(*map(stop, tasks, attempts))


async def test_a_session_that_is_taken_over_is_as_new_and_guarded(bench, sql, db, patient):
    statement = f"""
        create temp table mine (); prepare mine as select; do $$ begin raise notice 'mine'; end $$;
        {BACKEND}, current_setting('search_path') as path, current_setting('client_connection_check_interval') as check,
            (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()) as locks;
        set search_path = ''; do $$ begin perform pg_advisory_lock_shared((random() * 1e9)::int); end $$
    """
    attempts = [new_attempt() for _ in range(CROWD)]
    rows = [row for (row,) in await results(bench, sql(statement), attempts)]
    assert len({row.pop("pid") for row in rows}) < CROWD
    assert rows == [{"path": '"$user", public', "check": "250ms", "locks": 1}] * CROWD
    assert {attempt.output.text() for attempt in attempts} == {"NOTICE:  mine\n"}
    await eventually_async(lambda: not db.execute(OTHERS).fetchall())


async def test_no_session_passes_to_another_job(bench, sql, patient):
    attempts = [new_attempt(job=f"job-{number % 2}") for number in range(2 * CROWD)]
    backends = [row["pid"] for (row,) in await results(bench, sql(BACKEND), attempts)]
    assert not set(backends[::2]) & set(backends[1::2])


@pytest.mark.parametrize("lasting", ["SET app.tenant = 'a'", "do $$ begin perform set_config('a.b', '', true); end $$"])
async def test_no_session_passes_on_with_a_custom_setting(bench, sql, patient, lasting):
    assert len({row["pid"] for (row,) in await results(bench, sql(f"{BACKEND}; {lasting}"))}) == CROWD


async def test_a_link_that_a_statement_leaves_open_is_not_passed_on(bench, postgres, db, patient):
    connection = await bench.secret(uri := postgres.admin_uri(db.info.dbname))
    await bench.run({"sql": {"connection": connection, "statement": "create extension dblink"}})
    spec = {"sql": {"connection": connection, "statement": "select dblink_connect('link', $1) as s", "params": [uri]}}
    assert await results(bench, spec) == [[{"s": "OK"}]] * CROWD


async def test_behind_a_pooler_no_lock_or_setting_is_left_on_the_shared_sessions(bench, tmp_path, patient):
    statement = """select count(*) as locks, current_setting('client_connection_check_interval') as check
        from pg_locks where locktype = 'advisory'"""
    with Postgres(tmp_path, settings={"fsync": "off"}) as server, pgbouncer(server) as (uri, _):
        spec = {"sql": {"connection": await bench.secret(uri), "statement": statement}}
        assert await results(bench, spec) == [[{"locks": 0, "check": "0"}]] * CROWD


@pytest.mark.parametrize("exactly_once", [False, True])
async def test_a_session_that_ends_between_attempts_fails_and_repeats_nothing(
    bench, sql, db, patient, monkeypatch, exactly_once
):
    leave = Reuse.leave

    def end_and_leave(reuse, key, session):
        db.execute("select pg_terminate_backend(%s, 60000)", [session.pg.backend_pid])
        leave(reuse, key, session)

    monkeypatch.setattr(Reuse, "leave", end_and_leave)
    await results(bench, sql("update counter set n = n + 1 returning n", exactlyOnce=exactly_once))
    assert counter(db) == CROWD
