-- Heartbeats, the lease, and the attempts of executors that have died or gone silent.

-- A lease that stays vacant for longer than this had no standby, or comes from a backup.
create function vacancy() returns interval language sql immutable
return interval '2 seconds';

-- For how long a pool waits for word from the operator, if its store may be a restored one.
create function hold_time() returns interval language sql immutable
return interval '10 seconds';

-- Accounts for a store that has gone back in time: the job's slots up to `until` may have run, and so may the runs
-- that it shows as unfinished. None of them runs again by itself. An attempt that it shows as under way may still be,
-- so that keeps its place until its executor, or recovery, settles it.
create function rewind(ns text, its_job text, until timestamptz, now_ timestamptz) returns void language plpgsql as $$
declare
    ids bigint[] := array(select r.id from runs_of(ns, its_job) r);
begin
    ids := ids || array(select i.id from unnest(ids) u (id), items_of(ns, u.id) i);
    perform conclude(ns, array(
        select verdict(r.id, 'Lost', 'StoreRestored', 'the store was restored to a time before this run ended')
        from lock_runs(ns, ids) r where r.state not in ('Running', 'Fanned')
    ), now_);
    update runs r set losses = most_losses() from unnest(ids) u (id), find_run(ns, u.id) f where r.ctid = f.tid;
    update jobs j set revision = j.revision + 1, due_at = now_,
        owed = jsonb_build_object(
            'rule', j.rule, 'until', until + interval '1 microsecond', 'skip', 'StoreRestored'
        ) || (
            select coalesce(jsonb_agg(o), '[]') from jsonb_array_elements(j.owed) o
            where (o ->> 'until')::timestamptz > until + interval '1 microsecond'
        )
    where j.namespace = ns and j.name = its_job and j.cursor <= until;
end $$;

-- Marks executors as dead, on proof or on their own word, and frees the lease of any that leads.
create function bury(ns text, ids text[]) returns void language plpgsql as $$
declare
    now_ timestamptz := clock();
begin
    update executors e set dead_at = now_ where e.namespace = ns and e.id = any (ids) and e.dead_at is null;
    if found then
        update pools p set leader = null, lease_until = least(p.lease_until, now_)
        where p.namespace = ns and p.leader = any (ids);
        perform hint(ns, 'beat');
    end if;
end $$;

-- An executor's heartbeat. It also takes, renews or gives up the pool's lease.
-- `known` is the latest `beat_at` that the executor has been given.
create function beat(
    self executors, may_lead boolean, known timestamptz,
    out its_term bigint, out lease_left float8, out known_now timestamptz,
    out suspects boolean, out stops json, out predecessors json
) language plpgsql as $$
declare
    ns text := self.namespace;
    now_ timestamptz;
    its_pool pools;
begin
    if coalesce((select p.beat_at from pools p where p.namespace = ns and p.name = self.pool), '-infinity') < known then
        now_ := lock_namespace(ns);
        insert into pools as p (namespace, name, lease_until, beat_at, held_since, held_until, rewound_to)
        values (ns, self.pool, now_, now_, now_, now_ + interval '1 minute', least(known + vacancy(), now_))
        on conflict (namespace, name) do update
        set beat_at = now_, held_since = now_, held_until = excluded.held_until, rewound_to = excluded.rewound_to
        where p.beat_at < known
        returning * into its_pool;
        perform rewind(ns, j.name, its_pool.rewound_to, now_)
        from jobs j where j.namespace = ns and j.pool = its_pool.name;
    end if;

    now_ := clock();
    insert into executors (namespace, id, pool, member, pod, pod_uid, capacity, spare, draining, started_at, seen_at)
    values (ns, self.id, self.pool, self.member, self.pod, self.pod_uid, self.capacity, self.spare,
        self.draining, now_, now_)
    on conflict (namespace, id) do update set seen_at = now_, spare = self.spare, draining = self.draining;
    -- A kubelet starts a container again only after it has ended. The caller buries these itself, since this call may
    -- be the belated one of an executor that has died.
    select json_agg(e.id) into predecessors from executors e
    where e.namespace = ns and e.pod_uid = self.pod_uid and e.id <> self.id and e.dead_at is null;

    insert into pools (namespace, name, lease_until, beat_at) values (ns, self.pool, now_, now_) on conflict do nothing;
    if may_lead then
        -- A store restored while no executor ran looks like a long vacancy. The operator knows from each job's
        -- status what has run, and lifts the hold once it has compared the two. Without it, the hold lapses.
        update pools p set leader = self.id, lease_until = now_ + lease(), beat_at = greatest(p.beat_at, now_),
            term = p.term + (p.leader is distinct from self.id or p.lease_until <= now_)::int,
            held_since = case when p.lease_until < now_ - vacancy() then now_ else p.held_since end,
            held_until = greatest(
                case when p.held_until > now_ then p.held_until end,
                case when p.lease_until < now_ - vacancy() then now_ + hold_time() end
            )
        where p.namespace = ns and p.name = self.pool and (p.leader = self.id or p.lease_until <= now_);
    else
        update pools p set leader = null, lease_until = least(p.lease_until, now_)
        where p.namespace = ns and p.name = self.pool and p.leader = self.id;
        if found then
            perform hint(ns, 'beat');
        end if;
    end if;

    select * into its_pool from pools p where p.namespace = ns and p.name = self.pool;
    its_term := case when its_pool.leader = self.id then its_pool.term end;
    lease_left := extract(epoch from its_pool.lease_until - now_);
    known_now := its_pool.beat_at;
    suspects := its_term is not null and (
        exists (
            select from executors e where e.namespace = ns and (e.dead_at is not null or e.seen_at <= now_ - lease())
        )
        or (select true from runs r where r.namespace = ns and r.released_at is not null order by r.released_at limit 1)
    ) is true;
    select json_agg(s.id) into stops from (
        select r.id, r.executor, r.state from runs r
        where r.namespace = ns and r.stop is not null order by r.stop offset 0
    ) s where s.executor = self.id and s.state = 'Running';
end $$;

-- Settles attempts that were cut short.
create function interrupt(ns text, ids bigint[], why text, message text, now_ timestamptz) returns void
language plpgsql as $$
begin
    perform conclude(ns, array(
        select s.ending from (
            select settle(r, verdict(
                r.id, case when r.makes_job and r.executor <> '' then 'Released' else 'Interrupted' end, why, message
            ), now_)
            from lock_runs(ns, ids) r offset 0
        ) s (ending) where (s.ending).id is not null
    ), now_);
end $$;

-- Takes attempts from the namespace's dead and silent executors, and gives their number. Silence counts only for as
-- long as the caller has `watched`: for that long it has reached the store itself without a break.
create function recover(ns text, its_pool text, its_term bigint, its_member text, watched interval) returns integer
language plpgsql as $$
declare
    now_ timestamptz := lock_as_leader(ns, its_pool, its_term);
    gone executors;
    silence interval;
    ids bigint[];
    recovered integer := 0;
    -- Past `timeout`, an executor that is alive but cut off gets this long to finish stopping the attempt.
    grace constant interval := '8 seconds';
begin
    if now_ is null then
        return 0;
    end if;
    for gone in
        select * from executors e
        where e.namespace = ns and (e.dead_at is not null or least(now_ - e.seen_at, watched) >= lease())
        for no key update skip locked
    loop
        silence := least(now_ - gone.seen_at, watched);
        ids := array(
            select r.id from running_on(ns, gone.id) r,
                lateral (select * from specs s where s.namespace = ns and s.digest = r.spec limit 1) s
            where gone.dead_at is not null or r.makes_job or silence >= s.recovery_timeout
                or now_ >= r.started_at + s.timeout + grace
        );
        recovered := recovered + cardinality(ids);
        if gone.dead_at is not null then
            perform interrupt(ns, ids, 'ExecutorDied', format('the executor in pod %s ended', gone.pod), now_);
        else
            perform interrupt(ns, ids, 'ExecutorSilent', format('the executor in pod %s went silent', gone.pod), now_);
        end if;
        delete from executors e
        where e.namespace = ns and e.id = gone.id and not exists (select from running_on(ns, gone.id));
    end loop;

    -- A Kubernetes Job can be adopted only within its own cluster.
    ids := array(
        select r.id from (
            select * from runs r where r.namespace = ns and r.released_at is not null
            order by r.released_at for update skip locked
        ) r, lateral (select * from specs s where s.namespace = ns and s.digest = r.spec limit 1) s
        where r.member <> its_member and least(now_ - r.released_at, watched) >= s.recovery_timeout and not exists (
            select from executors e where e.namespace = ns and e.member = r.member and e.seen_at > now_ - lease()
        )
    );
    perform interrupt(ns, ids, 'ClusterSilent', 'no executor in the cluster of its Kubernetes Job answers', now_);
    return recovered + cardinality(ids);
end $$;

-- A failover to an asynchronous replica can lose a result that the store had accepted. Its run would stay Running for
-- as long as its executor lives, so after a reconnection the executor says which attempts it really has.
create function disown(ns text, me text, last_claim bigint, held bigint[]) returns void language plpgsql as $$
declare
    now_ timestamptz := lock_namespace(ns);
begin
    perform interrupt(ns, array(
        select r.id from running_on(ns, me) r where r.claim <= last_claim except select unnest(held)
    ), 'StoreRestored', 'the store lost the result of this attempt', now_);
end $$;
