-- Keeps history within each job's limits.

create function forget_records(ns text, ids bigint[]) returns integer language plpgsql as $$
begin
    ids := ids || array(
        select i.id from unnest(ids) u (id), lateral (
            select h.id from history h where h.namespace = ns and h.parent = u.id order by h.finished_at, h.id offset 0
        ) i
    );
    with gone as (
        delete from history h using unnest(ids) u (id), find_record(ns, u.id) f
        where h.ctid = f.tid
        returning h.id, h.attempt, h.executor
    )
    delete from attempts a where a.ctid = any (array(
        select x.ctid from gone g, lateral (
            select ctid from attempts where namespace = ns and run = g.id offset 0
        ) x where g.attempt > (g.executor is not null)::int
    ));
    return cardinality(ids);
end $$;

-- Deletes one batch, short enough not to hold up firing, from the jobs whose names come after `after`.
-- Gives the name from which to go on, or null at the end.
create function prune(ns text, its_pool text, its_term bigint, after text) returns text language plpgsql as $$
declare
    dead_letter_limit constant integer := 1000;
    batch constant integer := 1000;
    names text[] := array(
        select j.name from jobs j
        where j.namespace = ns and j.name >= after and j.pool = its_pool
            and (j.kept > j.history_limit or j.dead > dead_letter_limit)
        order by j.name limit 50
    );
    job jobs;
    each_name text;
    most integer;
    plain bigint[];
    letters bigint[];
    deleted integer := 0;
    unfinished text;
begin
    if names = '{}' or lock_as_leader(ns, its_pool, its_term) is null then
        return null;
    end if;
    foreach each_name in array names loop
        exit when deleted >= batch;
        select * into job from jobs j where j.namespace = ns and j.name = each_name;
        most := case when job.parallelism is null then batch else 2 end;
        plain := array(
            select h.id from history h where h.namespace = ns and h.job = job.name and h.parent is null and not h.dead
            order by h.dead, h.finished_at, h.id limit least(greatest(job.kept - job.history_limit, 0), most)
        );
        letters := array(
            select h.id from history h where h.namespace = ns and h.job = job.name and h.parent is null and h.dead
            order by h.dead, h.finished_at, h.id limit least(greatest(job.dead - dead_letter_limit, 0), most)
        );
        deleted := deleted + forget_records(ns, plain || letters);
        update jobs j set kept = j.kept - cardinality(plain), dead = j.dead - cardinality(letters)
        from find_job(ns, job.name) f where j.ctid = f.tid;
        if most in (cardinality(plain), cardinality(letters)) then
            unfinished := coalesce(unfinished, job.name);
        end if;
    end loop;
    return case when deleted > 0 then coalesce(unfinished, job.name) end;
end $$;
