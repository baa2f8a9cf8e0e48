-- What becomes of a run when an attempt ends.

-- The reasons under which someone other than an attempt's executor ends it.
create function recovery_reasons() returns text[] language sql immutable
return array['ExecutorDied', 'ExecutorSilent', 'ClusterSilent', 'StoreRestored'];

create function most_losses() returns integer language sql immutable
return 3;

-- Keeps an attempt that does not end its run, and leaves the run between attempts.
create function shelve_attempt(run runs, e ending, next_state text, now_ timestamptz) returns void
language plpgsql as $$
begin
    insert into attempts (
        namespace, run, attempt, executor, phase, reason, message, started_at, finished_at, result, output
    ) values (
        run.namespace, run.id, run.attempt, coalesce(nullif(run.executor, ''), 'none'), e.phase, e.reason, e.message,
        run.started_at, now_, e.result, coalesce(e.output, run.output)
    );
    update runs r set state = next_state, executor = null, claim = null, adopted = false, handle = null, output = null,
        released_at = null, turn = null, wait_until = now_ + make_interval(secs => e.retry_in),
        failures = r.failures + (e.phase = 'Failed')::int, losses = r.losses + (e.phase = 'Lost')::int
    where r.namespace = run.namespace and r.id = run.id;
    if run.group_name <> '' then
        perform hint(run.namespace, 'work');
    end if;
end $$;

create function fan_out(run runs, e ending, now_ timestamptz) returns void language plpgsql as $$
declare
    ns text := run.namespace;
begin
    insert into runs (
        namespace, job, trigger, request, schedule, slot, previous_slot, next_slot, due_at, created_at, upstream,
        attempts_before, parent, item
    )
    select ns, run.job, run.trigger, run.request, run.schedule, run.slot, run.previous_slot, run.next_slot, run.due_at,
        run.created_at, run.upstream, run.attempts_before, run.id, u.item
    from unnest(e.items) u (item);
    update runs r set state = 'Fanned', turn = null, items = null, output = e.output,
        items_total = cardinality(e.items),
        items_left = cardinality(e.items), items_succeeded = 0, items_failed = 0
    where r.namespace = ns and r.id = run.id;
    perform items_ended(ns, jsonb_build_array(
        jsonb_build_object('id', run.id, 'ended', 0, 'succeeded', 0, 'failed', 0)
    ), now_);
end $$;

-- Settles the attempt of a Running run, where the run may go on. Gives the run's ending, or null if it does go on.
create function settle(run runs, e ending, now_ timestamptz) returns ending language plpgsql as $$
declare
    ns text := run.namespace;
    job jobs;
begin
    select * into job from jobs j where j.namespace = ns and j.name = run.job;
    e.executor := null;
    if e.phase = 'Released' then
        update runs r set executor = '', pool = job.pool, released_at = now_ where r.namespace = ns and r.id = run.id;
        perform hint(ns, 'work');
        return null;
    elsif run.stop is not null or (job.deleted_at is not null and run.makes_job and e.phase = 'Lost') then
        e.phase := 'Cancelled';
        e.reason := coalesce(run.stop, 'JobDeleted');
    elsif e.phase = 'Fanned' then
        perform fan_out(run, e, now_);
        return null;
    elsif e.phase = 'Failed' and job.deleted_at is null then
        perform shelve_attempt(run, e, 'Delayed', now_);
        perform hint(ns, 'timer');
        return null;
    elsif e.phase = 'Interrupted' then
        e.phase := 'Lost';
        -- Finding a run's items changes nothing, so it is always safe to do again.
        if job.deleted_at is null and run.losses + 1 < most_losses() and (
            select s.rerun or (run.parent is null and (s.for_each or run.items is not null))
            from specs s where s.namespace = ns and s.digest = run.spec
        ) then
            perform shelve_attempt(run, e, 'Waiting', now_);
            perform make_ready(ns, array[run.id], now_);
            return null;
        end if;
    end if;
    return e;
end $$;

-- Takes an executor's notes on attempts that go on, and its results. A repeated call changes nothing.
-- Gives the runs whose results were fenced: neither taken now nor found from an earlier call.
create function finish(ns text, me text, notes json, results json) returns bigint[] language plpgsql as $$
declare
    mine ending := json_populate_record(null::ending, json_build_object('executor', me));
    reported ending[] := array(select e from json_populate_recordset(mine, results) e);
    now_ timestamptz := lock_namespace(ns);
    final ending[];
    e ending;
    run runs;
    taken bigint[] := '{}';
    moved bigint[];
begin
    if notes is not null then
        update runs r set handle = coalesce(n.handle, r.handle), output = coalesce(n.output, r.output)
        from json_to_recordset(notes) n (id bigint, claim bigint, handle text, output text), find_run(ns, n.id) f
        where r.ctid = f.tid
            and r.executor = me and r.claim = n.claim;
    end if;
    final := array(select u from unnest(reported) u where u.phase in ('Succeeded', 'Failed') and u.retry_in is null);
    for e in
        select * from unnest(reported) u
        where cardinality(final) < cardinality(reported)
            and (u.phase not in ('Succeeded', 'Failed') or u.retry_in is not null)
    loop
        select * into run from runs r where r.namespace = ns and r.id = e.id;
        continue when (run.state = 'Running' and run.executor = me and run.claim = e.claim) is not true;
        taken := taken || e.id;
        e := settle(run, e, now_);
        if e.id is not null then
            final := final || e;
        end if;
    end loop;
    moved := conclude(ns, final, now_);
    if cardinality(moved) = cardinality(reported) then
        return '{}';
    end if;
    return array(
        select refused.id from (select u.id from unnest(reported) u except select unnest(taken || moved)) refused
        where not exists (
            select from history h where h.namespace = ns and h.id = refused.id and h.executor = me
                and h.reason <> all (recovery_reasons()) offset 0
        ) and not exists (
            select from attempts a where a.namespace = ns and a.run = refused.id and a.executor = me
                and a.reason <> all (recovery_reasons()) offset 0
        )
    );
end $$;
