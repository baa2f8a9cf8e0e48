import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from onbeat.actions.base import Failure
from onbeat.actions.registry import resolve_items
from onbeat.dev.postgres import Postgres
from onbeat.resources.work import WorkSpec
from tests.actions.support import AWKWARD, counter, new_attempt
from tests.production.pgbouncer import pgbouncer


async def test_params_stay_data_and_rows_are_the_result(bench, sql):
    statement = "select $1::text as item, $2 + 1 as n, $3::jsonb as j, $4::bool as b, $5::int, 1e-30 + 1 as exact, '%'"
    outcome = await bench.run(sql(statement, "$(ONBEAT_ITEM)", "90", {"a": [1]}, True, None), new_attempt(item=AWKWARD))
    exact = "1." + "0" * 29 + "1"
    row = {"item": AWKWARD, "n": 91, "j": {"a": [1]}, "b": True, "int4": None, "exact": exact, "?column?": "%"}
    assert json.loads(outcome.result) == [row]


async def test_it_runs_what_psql_would(bench, sql, db):
    procedure = """create procedure p() language plpgsql as
        $$ begin update counter set n = n + 1; commit; raise notice 'committed'; end $$"""
    assert (await bench.run(sql(f"select 1 as a; {procedure}; select 2 as b"))).result == '[{"b":2}]'
    assert (await bench.run(sql("vacuum counter"))).message == "VACUUM"
    await bench.run(sql("call p()"), attempt := new_attempt())
    assert (counter(db), attempt.output.text()) == (1, "NOTICE:  committed\n")


async def test_no_session_state_reaches_the_next_attempt(bench, sql):
    await bench.run(sql("set app.tenant = 'a'"))
    assert (await bench.run(sql("select current_setting('app.tenant', true) as t"))).result == '[{"t":null}]'


async def test_bad_statements_have_plain_reasons(bench, sql, db):
    cases = [
        (sql("select $1::int, $2::int", "1"), "WrongParameters"),
        (sql("select $1::int", "1", "2"), "WrongParameters"),
        (sql("select $1::int"), "WrongParameters"),
        (sql("selec 1"), "SQLError"),
        (sql("select $1::text", "a\0b"), "InvalidStatement"),
        (sql("begin; update counter set n = 1"), "InvalidStatement"),
        (sql("copy counter from stdin"), "InvalidStatement"),
        (sql("select pg_terminate_backend(pg_backend_pid())"), "SQLError"),
        (sql("select repeat('x', 60000000)"), "ResultTooLarge"),
    ]
    assert [(await bench.run(spec)).reason for spec, _ in cases] == [reason for _, reason in cases]
    assert counter(db) == 0


async def test_too_many_rows_fail_only_a_job_that_passes_them_on(bench, sql):
    spec = sql("select generate_series(1, 100000)")
    outcome = await bench.run(spec)
    assert (outcome.phase, outcome.result) == ("Succeeded", None) and "64 KiB" in outcome.message
    assert (await bench.run(spec | {"passResult": True})).reason == "ResultTooLarge"


async def test_connection_errors_do_not_quote_the_password(bench, postgres):
    address = f"127.0.0.1:{postgres.port}/postgres"
    uris = {
        f"postgresql://u:{password}@{address}": "InvalidConnection"
        for password in ("x@hunter2", "hunter2%", "hunter2/x")
    }
    uris |= {
        "hunter2": "InvalidConnection",
        " ": "InvalidConnection",
        f"postgresql://u:hunter2@{address}": "ConnectionFailed",
    }
    for number, (uri, reason) in enumerate(uris.items()):
        outcome = await bench.run({"sql": {"connection": await bench.secret(uri, f"s{number}"), "statement": "select"}})
        assert outcome.reason == reason and "hunter2" not in outcome.message


async def test_items(bench, sql):
    def items(**for_each):
        return resolve_items(WorkSpec.model_validate(sql("select") | {"forEach": for_each}), bench.host, new_attempt())

    assert await items(count=3) == ["0", "1", "2"]
    assert await items(items=[]) == []
    assert await items(items=["b", 1]) == ["b", "1"]
    query = sql("values ('b'), ($1), ('b'), ('')", AWKWARD.replace("$(ONBEAT", "$$(ONBEAT"))
    assert await items(itemsFrom=query) == ["b", AWKWARD, ""]
    assert len(await items(itemsFrom=sql("select generate_series(1, 10000)"))) == 10_000
    bad = {"1, 2": "one column", "null": "NULL", "repeat('x', 1025)": "longer", "generate_series(1, 1e9)": "over 10000"}
    for selected, message in bad.items():
        with pytest.raises(Failure, match=message):
            await items(itemsFrom=sql(f"select {selected}"))


async def test_large_exchanges_over_tls(bench, tls, tmp_path):
    with tempfile.TemporaryDirectory(prefix="onbeat-") as directory, Postgres(Path(directory)) as server:
        for name in ("server.crt", "server.key"):
            shutil.copy(tmp_path / "pem", server.data / name)
            os.chown(server.data / name, server.data.stat().st_uid, -1)
            (server.data / name).chmod(0o600)
        server.settings["ssl"] = "on"
        server.restart()
        query = {"connection": await bench.secret(f"{server.uri}?sslmode=require")}
        query |= {"statement": "select length($1) || repeat('x', n) from generate_series(1, 1000) n"}
        spec = WorkSpec.model_validate(
            {"sql": query, "forEach": {"itemsFrom": {"sql": query | {"params": ["y" * 10**6]}}}}
        )
        assert await resolve_items(spec, bench.host, new_attempt()) == [f"1000000{'x' * n}" for n in range(1, 1001)]


async def test_behind_a_pooler_no_lock_or_setting_is_left_on_the_shared_session(bench, tmp_path):
    statement = """select count(*) as locks, current_setting('client_connection_check_interval') as check
        from pg_locks where locktype = 'advisory'"""
    with Postgres(tmp_path, settings={"fsync": "off"}) as server, pgbouncer(server) as (uri, _):
        outcome = await bench.run({"sql": {"connection": await bench.secret(uri), "statement": statement}})
    assert json.loads(outcome.result) == [{"locks": 0, "check": "0"}]
