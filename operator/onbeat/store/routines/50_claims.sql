-- Claims take no namespace lock, so they go on beside firing and results.

-- Locks groups. Gives their runs that an executor of `its_pool` may start now, each with its group's name, and the
-- seconds until a rate allows more. A pool with spare room keeps its place in a group's order, so that the pool whose
-- run has just ended does not always win.
create function group_candidates(
    ns text, its_pool text, its_member text, most integer, now_ timestamptz,
    out ids bigint[], out names text[], out wait float8
) language plpgsql as $$
declare
    grp groups;
    room bigint;
    recent timestamptz[];
    -- A start counts a little longer than its period, because the way to the receiver is not equally long for all.
    margin constant interval := '100 milliseconds';
begin
    ids := '{}';
    names := '{}';
    -- The lock comes first and in key order; only a later statement sees what its last holder started.
    for grp in
        select * from groups g where g.namespace = ns and (
            select true from runs r
            where r.namespace = ns and r.pool = its_pool and r.group_name = g.name
                and r.turn is not null and r.state = 'Ready'
            order by r.priority desc, r.turn, r.id limit 1
        )
        order by g.name for no key update
    loop
        room := least(most, grp.run_limit - (
            select count(*) from (
                select from runs r where r.namespace = ns and r.running_in = grp.name order by r.due_at
            ) running
        ));
        if grp.rate_runs is not null then
            recent := array(select s from unnest(grp.starts) s where s + grp.rate_per + margin > now_);
            if cardinality(recent) < cardinality(grp.starts) then
                update groups g set starts = recent where g.namespace = ns and g.name = grp.name;
            end if;
            room := least(room, grp.rate_runs - cardinality(recent));
            wait := least(wait, extract(epoch from coalesce(recent[1], now_) + grp.rate_per + margin - now_));
        end if;
        continue when room <= 0;
        ids := ids || array(
            select first.id from (
                select r.id, taker.pool
                from (
                    select its_pool, its_member
                    union
                    select e.pool, e.member from executors e
                    where e.namespace = ns and e.pool <> its_pool and e.spare > 0 and e.dead_at is null
                        and not e.draining and e.seen_at > now_ - interval '2 seconds'
                ) taker (pool, member), lateral (
                    select r.id, r.priority, r.turn from runs r
                    where r.namespace = ns and r.pool = taker.pool and r.group_name = grp.name
                        and r.turn is not null and r.state = 'Ready'
                        and taker.member = any (r.members) and (r.deadline is null or r.deadline > now_)
                    order by r.priority desc, r.turn, r.id limit room
                ) r
                group by r.id, taker.pool, r.priority, r.turn
                order by r.priority desc, r.turn, r.id limit room
            ) first where first.pool = its_pool
        );
        names := names || array_fill(grp.name::text, array[cardinality(ids) - cardinality(names)]);
    end loop;
end $$;

create type claimed as (
    job text, id bigint, number integer, request text, schedule text,
    slot bigint, fired bigint, previous_slot bigint, next_slot bigint,
    item text, previous_result text, upstream jsonb, owner_uid text, adopted boolean, handle text, age float8,
    spec text, failures integer, stop text, items text[], late float8
);

create function microseconds(t timestamptz) returns bigint language sql stable
return (date_part('epoch', t) * 1e6::float8)::bigint;

-- Gives the executor up to `most` attempts to start, and Kubernetes Jobs to adopt. Tokens grow. With a token that it
-- has used, it gets what it got then, and a call that arrives after a later one takes nothing.
-- A last row without a job gives, as `late`, the seconds until a group's rate allows more.
create function claim(ns text, me text, token bigint, most integer, since timestamptz, known timestamptz)
returns setof claimed language plpgsql as $$
declare
    now_ timestamptz := clock();
    self executors;
    orphans tid[];
    grouped bigint[];
    their_groups text[];
    wait float8;
    taken tid[];
    rated text[];
begin
    select * into self from executors e where e.namespace = ns and e.id = me and e.dead_at is null for no key update;
    -- A lease that lapsed a while ago, or a heartbeat older than `known`, may be a restored store's; see beat().
    if token > self.claim and exists (
        select from pools p where p.namespace = ns and p.name = self.pool
            and p.lease_until > now_ - vacancy() and not coalesce(p.held_until > now_ or p.beat_at < known, false)
    ) then
        orphans := array(
            select r.ctid from runs r
            where r.namespace = ns and r.released_at is not null and r.pool = self.pool and r.member = self.member
            order by r.released_at limit most for update skip locked
        );
        with adopted as (
            update runs r set executor = me, claim = token, adopted = true, released_at = null
            where r.ctid = any (orphans) returning r.ctid
        )
        select array(select ctid from adopted) into taken;
        most := most - cardinality(taken);

        select * into grouped, their_groups, wait from group_candidates(ns, self.pool, self.member, most, now_);
        with candidate as (
            -- `since` spares a scan the dead entries only of the priority at which it begins, so one begins at 0.
            (select free.* from (values (2147483647, 1), (0, -2147483648)) band (highest, lowest), lateral (
                select r.ctid as tid, r.priority, r.turn, r.id from runs r
                where r.namespace = ns and r.state = 'Ready' and r.pool = self.pool and r.group_name = ''
                    and r.priority between band.lowest and band.highest and r.turn >= since
                    and self.member = any (r.members) and (r.deadline is null or r.deadline > now_)
                order by r.priority desc, r.turn, r.id limit most for update skip locked
            ) free limit most)
            union all
            select r.* from unnest(grouped, their_groups) u (id, group_name), lateral (
                select r.ctid, r.priority, r.turn, r.id from runs r
                where r.namespace = ns and r.id = u.id
                    and r.group_name = u.group_name and r.pool = self.pool -- unless an edit has just moved it
                for update skip locked
            ) r
            order by priority desc, turn, id limit most
        ), started as (
            update runs r set state = 'Running', executor = me, member = self.member, claim = token,
                attempt = r.attempt + 1, started_at = now_, deadline = null
            where r.ctid = any (array(select c.tid from candidate c)) and r.state = 'Ready'
            returning r.ctid, r.group_name
        )
        select taken || array(select ctid from started), array(select group_name from started where group_name <> '')
        into taken, rated;
        if rated <> '{}' then
            update groups g
            set starts = g.starts || array_fill(clock(), array[cardinality(array_positions(rated, g.name))])
            where g.namespace = ns and g.name = any (rated) and g.rate_runs is not null;
        end if;
    elsif token <= self.claim then
        perform lock_runs(ns, array(select r.id from running_on(ns, self.id) r where r.claim >= token));
        taken := array(select f.tid from running_on(ns, self.id) r, find_run(ns, r.id) f where r.claim >= token);
    end if;
    update executors e set claim = greatest(e.claim, token), seen_at = now_ where e.namespace = ns and e.id = self.id;

    return query
    select r.job collate "default", r.id, r.attempts_before + r.attempt, r.request, r.schedule,
        microseconds(r.slot), microseconds(r.created_at), microseconds(r.previous_slot), microseconds(r.next_slot),
        r.item, r.previous_result, r.upstream,
        case when r.makes_job then (
            select o.uid from holdings o
            where o.namespace = ns and o.kind = 'ScheduledJob' and o.name = r.job and o.member = self.member
        ) end,
        r.adopted, r.handle, date_part('epoch', now_ - r.started_at),
        r.spec collate "default", r.failures, r.stop, r.items,
        case when r.attempt = 1 and r.parent is null and not r.adopted then date_part('epoch', now_ - r.due_at) end
    from runs r where r.ctid = any (taken) order by r.priority desc, r.turn, r.id;
    if wait is not null then
        return next json_populate_record(null::claimed, json_build_object('late', wait));
    end if;
end $$;
