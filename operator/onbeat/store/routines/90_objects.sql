-- What the operator writes: copies of the users' objects. A namespace's login lacks the privileges for these.

-- Notes that a member has an object. True if the member had not given this digest before, which makes it an edit.
create function hold(ns text, its_kind text, its_name text, its_member text, object jsonb) returns boolean
language plpgsql as $$
declare
    was holdings;
    its_labels jsonb := coalesce(object -> 'labels', '{}');
begin
    select * into was from holdings o
    where o.namespace = ns and o.kind = its_kind and o.name = its_name and o.member = its_member;
    if (was.uid, was.digest, was.labels) is distinct from (object ->> 'uid', object ->> 'digest', its_labels) then
        insert into holdings
        values (ns, its_kind, its_name, its_member, object ->> 'uid', object ->> 'digest', its_labels)
        on conflict (namespace, kind, name, member) do update
        set uid = excluded.uid, digest = excluded.digest, labels = excluded.labels;
    end if;
    return was.digest is distinct from object ->> 'digest';
end $$;

create function holders(ns text, its_kind text, its_name text) returns text[] language plpgsql as $$
begin
    return array(select o.member from holdings o where o.namespace = ns and o.kind = its_kind and o.name = its_name);
end $$;

-- Brings a job's runs that have no attempt under way in line with the job as it now is.
create function reconsider(ns text, its_job text, now_ timestamptz) returns void language plpgsql as $$
declare
    job jobs;
    ids bigint[] := array(select r.id from runs_of(ns, its_job) r);
    admitted bigint[];
begin
    select * into job from jobs j where j.namespace = ns and j.name = its_job;
    ids := ids || array(select i.id from unnest(ids) u (id), items_of(ns, u.id) i);
    select array_agg(r.id) filter (where r.state = 'Ready' and r.parent is null and r.attempt = 0),
        array_agg(r.id) filter (where r.state = 'Ready' and (r.parent is not null or r.attempt > 0) or r.executor = '')
    into admitted, ids from lock_runs(ns, ids) r;
    update runs r set state = 'Waiting', turn = null from unnest(admitted) u (id), find_run(ns, u.id) f
    where r.ctid = f.tid;
    update jobs j set active = j.active - coalesce(cardinality(admitted), 0)
    where j.namespace = ns and j.name = its_job;
    update runs r set pool = job.pool from unnest(ids) u (id), find_run(ns, u.id) f
    where r.ctid = f.tid;
    perform make_ready(ns, array(select r.id from lock_runs(ns, ids) r where r.state = 'Ready'), now_);
    perform admit(ns, array[its_job], now_);
end $$;

-- Stores a job's spec or, for an invalid edit, only its suspension. Slots that are already owed stay under the rule
-- that named them, and the new rule starts now.
create function edit_job(ns text, object jsonb, now_ timestamptz) returns void language plpgsql as $$
declare
    was jobs;
    job jobs;
    after jsonb := object -> 'after';
begin
    select * into was from jobs j where j.namespace = ns and j.name = object ->> 'name';
    job := jsonb_populate_record(was, coalesce(nullif(object -> 'job', 'null'), '{}'));
    job.suspended_until := object ->> 'suspended_until';
    if object ->> 'job' is not null then
        insert into specs
        select ns, job.spec, s.* from jsonb_to_record(object -> 'spec')
            s (body text, for_each boolean, rerun boolean, recovery_timeout interval, timeout interval)
        on conflict do nothing;
        if was.name is not null then
            delete from followers f where f.namespace = ns and f.job = was.name;
        end if;
        insert into followers
        select ns, a.upstream, object ->> 'name', a.selector, a.outcomes
        from jsonb_to_record(nullif(after, 'null')) a (upstream text, selector jsonb, outcomes text[])
        where a.upstream is not null;
    end if;

    if was.name is null then
        -- In a new store, a job that has run before goes on after the last slot that its status knows.
        insert into jobs (
            namespace, name, pool, spec, makes_job, parallelism, pass_result, rule, jitter, calendars, max_runs,
            fixed_delay, run_all, deadline, concurrency, concurrency_limit, queue_limit, group_name, priority,
            history_limit, cursor, created_at, changed_at
        ) values (
            ns, object ->> 'name', job.pool, job.spec, job.makes_job, job.parallelism, job.pass_result, job.rule,
            job.jitter, job.calendars, job.max_runs, job.fixed_delay, job.run_all, job.deadline, job.concurrency,
            job.concurrency_limit, job.queue_limit, job.group_name, job.priority, job.history_limit,
            coalesce((object #>> '{seen,last_run_slot}')::timestamptz + interval '1 microsecond', now_), now_, now_
        ) returning name, cursor into job.name, job.cursor;
    elsif was.deleted_at is not null then
        job.cursor := now_;
        job.last_ended := null;
    elsif (job.rule, job.suspended_until) is distinct from (was.rule, was.suspended_until) then
        if was.cursor <= now_ then
            job.owed := coalesce(was.owed, '[]')
                || jsonb_build_object('rule', was.rule, 'suspended_until', was.suspended_until, 'until', now_);
        end if;
        job.cursor := least(was.cursor, now_);
    end if;
    if job.cursor <= was.last_slot then -- the store's clock has been set back, as a failover can do
        job.cursor := was.last_slot + interval '1 microsecond';
    end if;
    update jobs j set
        pool = job.pool, spec = job.spec, makes_job = job.makes_job, parallelism = job.parallelism,
        pass_result = job.pass_result, rule = job.rule, jitter = job.jitter, calendars = job.calendars,
        max_runs = job.max_runs, fixed_delay = job.fixed_delay, run_all = job.run_all, deadline = job.deadline,
        concurrency = job.concurrency, concurrency_limit = job.concurrency_limit, queue_limit = job.queue_limit,
        group_name = job.group_name, priority = job.priority, history_limit = job.history_limit,
        suspended_until = job.suspended_until, members = holders(ns, 'ScheduledJob', j.name),
        resume_at = case when job.suspended_until > now_ then job.suspended_until end,
        last_ended = case when job.fixed_delay then job.last_ended end,
        last_result = case when job.pass_result then j.last_result end,
        cursor = job.cursor, owed = job.owed, due_at = now_, revision = j.revision + 1, changed_at = now_,
        deleted_at = null
    where j.namespace = ns and j.name = job.name;
    if was.live > 0 then
        perform reconsider(ns, job.name, now_);
    end if;
end $$;

-- Compares a job with what its status has `seen`. A status that is ahead proves the store to be new or restored.
create function catch_up(ns text, its_job text, seen jsonb, now_ timestamptz) returns void language plpgsql as $$
declare
    job jobs;
    s jobs := jsonb_populate_record(null::jobs, seen);
begin
    select * into job from jobs j where j.namespace = ns and j.name = its_job;
    if s.last_run_slot > coalesce(job.last_run_slot, '-infinity') or s.succeeded > job.succeeded
        or s.failed > job.failed or s.lost > job.lost or s.cancelled > job.cancelled
    then
        perform rewind(ns, its_job, greatest(
            s.last_run_slot, (select p.rewound_to from pools p where p.namespace = ns and p.name = job.pool)
        ), now_);
        update jobs j set last_run_slot = greatest(j.last_run_slot, s.last_run_slot),
            last_slot = coalesce(j.last_slot, s.last_run_slot),
            last_success_at = greatest(j.last_success_at, s.last_success_at),
            runs_made = greatest(j.runs_made, s.succeeded + s.failed + s.lost + s.cancelled),
            succeeded = greatest(j.succeeded, s.succeeded), failed = greatest(j.failed, s.failed),
            lost = greatest(j.lost, s.lost), cancelled = greatest(j.cancelled, s.cancelled),
            skipped = greatest(j.skipped, s.skipped), missed = greatest(j.missed, s.missed), changed_at = now_
        where j.namespace = ns and j.name = its_job;
    end if;
end $$;

-- The rule and suspension in force, if the job is not as `object` says: another member has changed it since. Digests
-- can't tell, since equal manifests differ in their time of creation, which `@every` puts in the rule.
create function superseding(ns text, object jsonb, now_ timestamptz) returns jsonb
language plpgsql as $$
declare
    job jobs;
    mine jobs;
    created constant text := '"created":"[^"]*",';
begin
    select * into job from jobs j where j.namespace = ns and j.name = object ->> 'name' limit 1;
    mine := jsonb_populate_record(job, (object -> 'job') - 'rule');
    if mine is not distinct from job
        and regexp_replace(object #>> '{job,rule}', created, '') = regexp_replace(job.rule, created, '')
        and greatest((object ->> 'suspended_until')::timestamptz, now_) = greatest(job.suspended_until, now_)
        and nullif(object -> 'after', 'null') is not distinct from (
            select to_jsonb(f) - 'namespace' - 'job' from followers f where f.namespace = ns and f.job = mine.name
        )
    then
        return null;
    end if;
    return jsonb_build_object('rule', left(job.rule, 32768), 'suspended_until', case
        when job.suspended_until > now_ then extract(epoch from least(job.suspended_until, '9999-01-01Z'))
    end);
end $$;

-- Stores a batch of a member's jobs. Gives the names of those that the store has a good spec for, each with what
-- supersedes the member's own, if anything does.
create function put_jobs(ns text, its_member text, objects jsonb) returns jsonb language plpgsql as $$
declare
    now_ timestamptz := lock_namespace(ns);
    object jsonb;
    its_name text;
    stored jsonb := '{}';
    instead jsonb;
    edited boolean := false;
begin
    for object in select jsonb_array_elements(objects) loop
        its_name := object ->> 'name';
        if object ->> 'job' is null and not exists (
            select from holdings o
            where o.namespace = ns and o.kind = 'ScheduledJob' and o.name = its_name and o.member = its_member
                and o.uid = object ->> 'uid'
        ) then
            -- A new object with an invalid spec. If it replaces one of the same name, that one has ended.
            perform drop_objects(ns, 'ScheduledJob', its_member, array[its_name]);
            continue;
        end if;
        instead := stored -> its_name; -- a job comes once for each of its requests
        if hold(ns, 'ScheduledJob', its_name, its_member, object) then
            perform edit_job(ns, object, now_);
            edited := true;
        elsif object ->> 'job' is not null and instead is null then
            instead := superseding(ns, object, now_);
        end if;
        if object ->> 'seen' is not null then
            perform catch_up(ns, its_name, object -> 'seen', now_);
        end if;
        if object ->> 'request' is not null then
            perform request_runs(ns, its_name, 'Annotation', object ->> 'request', null);
        end if;
        stored := stored || jsonb_build_object(its_name, instead);
    end loop;
    if edited then
        perform hint(ns, 'due'), hint(ns, 'timer');
    end if;
    return stored;
end $$;

-- Has the leader look again at the jobs that name a calendar or a group.
create function wake_dependents(ns text, its_kind text, its_name text, now_ timestamptz) returns void
language plpgsql as $$
begin
    update jobs j set revision = j.revision + 1, due_at = now_, changed_at = now_
    where j.namespace = ns and j.deleted_at is null
        and case its_kind when 'Calendar' then its_name = any (j.calendars) else j.group_name = its_name end;
    perform hint(ns, 'due'), hint(ns, 'work');
end $$;

-- Stores a Calendar or a ConcurrencyGroup. False if it is not in force, because another member has changed it since.
create function put_shared(ns text, its_kind text, its_member text, object jsonb) returns boolean
language plpgsql as $$
declare
    now_ timestamptz := lock_namespace(ns);
    its_name text := object ->> 'name';
    mine groups := jsonb_populate_record(null::groups, object);
begin
    if not hold(ns, its_kind, its_name, its_member, object) then
        return case its_kind when 'Calendar' then exists (
            select from calendars c where c.namespace = ns and c.name = its_name and c.spec = object ->> 'spec'
        ) else exists (
            select from groups g where g.namespace = ns and g.name = its_name and (g.run_limit, g.rate_runs, g.rate_per)
                is not distinct from (mine.run_limit, mine.rate_runs, mine.rate_per)
        ) end;
    elsif its_kind = 'Calendar' then
        insert into calendars values (ns, its_name, object ->> 'spec')
        on conflict (namespace, name) do update set spec = excluded.spec;
    else
        insert into groups values (ns, its_name, mine.run_limit, mine.rate_runs, mine.rate_per)
        on conflict (namespace, name) do update
        set run_limit = excluded.run_limit, rate_runs = excluded.rate_runs, rate_per = excluded.rate_per;
    end if;
    perform wake_dependents(ns, its_kind, its_name, now_);
    return true;
end $$;

-- A job ends by cancelling whatever has not started. A run that has fanned out goes on, unless its items are
-- Kubernetes Jobs, which have lost their owner.
create function end_job(ns text, its_job text, labels jsonb, now_ timestamptz) returns void language plpgsql as $$
declare
    job jobs;
begin
    update jobs j set deleted_at = now_, cursor = null, due_at = null, owed = null, resume_at = null,
        last_labels = labels, revision = j.revision + 1
    where j.namespace = ns and j.name = its_job returning * into job;
    delete from followers f where f.namespace = ns and f.job = its_job;
    if job.live > 0 then
        perform stop_runs(ns, array(
            select r.id from lock_runs(ns, array(select id from runs_of(ns, its_job))) r
            where r.state in ('Waiting', 'Ready', 'Delayed') or (r.state = 'Fanned' and job.makes_job)
        ), 'JobDeleted', now_);
    end if;
end $$;

-- Notes that a member no longer has some objects. Each ends when no member has it.
create function drop_objects(ns text, its_kind text, its_member text, names text[]) returns void language plpgsql as $$
declare
    now_ timestamptz := lock_namespace(ns);
    its_name text;
    its_labels jsonb;
    others text[];
begin
    foreach its_name in array names loop
        delete from holdings o
        where o.namespace = ns and o.kind = its_kind and o.name = its_name and o.member = its_member
        returning o.labels into its_labels;
        continue when not found;
        others := holders(ns, its_kind, its_name);
        if its_kind = 'ScheduledJob' and others = '{}' then
            perform end_job(ns, its_name, its_labels, now_);
        elsif its_kind = 'ScheduledJob' then
            update jobs j set members = others where j.namespace = ns and j.name = its_name;
            perform reconsider(ns, its_name, now_);
        elsif others = '{}' then
            delete from calendars c where its_kind = 'Calendar' and c.namespace = ns and c.name = its_name;
            delete from groups g where its_kind = 'ConcurrencyGroup' and g.namespace = ns and g.name = its_name;
            perform wake_dependents(ns, its_kind, its_name, now_);
        end if;
    end loop;
end $$;
