-- Every table with a `namespace` column is under row-level security (see grants.sql).
-- There are no foreign keys: they cost a lookup for each row, and their checks pass by row-level security.
-- Every secondary index is partial, so that the planner can't take it for a lookup that it was not made for.

-- The clusters that share this store. A lone cluster's name is empty.
create table members (
    name text collate "C" primary key,
    cluster text not null,
    seen_at timestamptz not null
);

-- A namespace's row is the lock under which its jobs and runs change.
create table namespaces (
    namespace text collate "C" primary key
);

-- Which incarnation of a namespace each member has, and the login that its executors use.
create table tenancies (
    namespace text collate "C",
    member text collate "C",
    cluster text not null,
    uid text not null,
    login name unique,
    primary key (namespace, member)
);

-- Which members have an object. `digest` tells an edit from the same spec applied again.
create table holdings (
    namespace text collate "C",
    kind text collate "C",
    name text collate "C",
    member text collate "C",
    uid text not null,
    digest text not null,
    labels jsonb not null default '{}',
    primary key (namespace, kind, name, member)
);

create table calendars (
    namespace text collate "C",
    name text collate "C",
    spec text not null,
    primary key (namespace, name)
);

create table groups (
    namespace text collate "C",
    name text collate "C",
    run_limit integer,
    rate_runs integer,
    rate_per interval,
    starts timestamptz[] not null default '{}', -- those that still count against the rate, oldest first
    primary key (namespace, name)
);

-- What an attempt does. A row never changes, so a started attempt keeps its spec through any edit.
create table specs (
    namespace text collate "C",
    digest text collate "C",
    body text not null,
    for_each boolean not null,
    rerun boolean not null,
    recovery_timeout interval not null,
    timeout interval,
    primary key (namespace, digest)
);

create table jobs (
    namespace text collate "C" not null,
    name text collate "C" not null,

    -- From the resource.
    pool text collate "C" not null,
    spec text collate "C" not null,
    makes_job boolean not null,
    parallelism integer, -- null without forEach
    pass_result boolean not null,
    rule text not null, -- schedule.rule.Rule
    jitter interval not null,
    calendars text[] not null,
    max_runs integer,
    fixed_delay boolean not null,
    run_all boolean not null,
    deadline interval,
    concurrency text not null,
    concurrency_limit integer not null,
    queue_limit integer not null,
    group_name text collate "C" not null, -- empty for none
    priority integer not null,
    history_limit integer not null,
    suspended_until timestamptz,
    members text[] not null default '{}',

    -- Firing.
    revision bigint not null default 0, -- grows with every change that outdates a leader's plan
    cursor timestamptz, -- the first instant that is not accounted for; null when no slot is to come
    due_at timestamptz, -- when the leader has to look at the job
    owed jsonb, -- earlier rules whose slots are not all accounted for
    resume_at timestamptz, -- when runs that a timed suspension holds back may go
    last_slot timestamptz,
    last_run_slot timestamptz,
    last_ended timestamptz, -- for fixedDelay
    runs_made bigint not null default 0,
    stretch bigint, -- the record of skipped or missed slots that the next such slot may extend

    -- Counts of runs.
    live integer not null default 0, -- unfinished
    active integer not null default 0, -- of those, the ones that hold a place under concurrency_limit
    kept integer not null default 0, -- records in history, dead letters apart
    dead integer not null default 0,
    succeeded bigint not null default 0,
    failed bigint not null default 0,
    lost bigint not null default 0,
    cancelled bigint not null default 0,
    skipped bigint not null default 0,
    missed bigint not null default 0,

    last_run bigint, -- the last that ended as Succeeded, Failed or Lost
    last_phase text,
    last_success_at timestamptz,
    last_result text, -- only with passResult
    created_at timestamptz not null,
    changed_at timestamptz not null, -- for the operator, which writes status
    deleted_at timestamptz,
    last_labels jsonb -- for `after`, once no member holds the job
) with (fillfactor = 50);
-- A job has one row, which the namespace's lock ensures. With the revision in the key, that row comes before its
-- earlier versions, of which a transaction left open elsewhere keeps one for every slot.
create unique index jobs_key on jobs (namespace, name, revision desc);
alter table jobs replica identity using index jobs_key;
create index jobs_due on jobs (namespace, pool, due_at) where due_at is not null;
create index jobs_resuming on jobs (namespace, resume_at) where resume_at is not null;

-- The `after` of each job.
create table followers (
    namespace text collate "C",
    upstream text collate "C", -- empty with a selector
    job text collate "C",
    selector jsonb,
    outcomes text[] not null,
    primary key (namespace, upstream, job)
);
create index followers_of_job on followers (namespace, job) where job is not null;

-- Requests already taken, so that one that is sent again makes no second run.
create table requests (
    namespace text collate "C",
    job text collate "C",
    key text collate "C",
    runs bigint[] not null,
    made_at timestamptz not null,
    primary key (namespace, job, key)
);

create table pools (
    namespace text collate "C",
    name text collate "C",
    leader text,
    term bigint not null default 0,
    lease_until timestamptz not null,
    beat_at timestamptz not null, -- only grows, unless the store is restored
    held_since timestamptz, -- tells one hold from the next
    held_until timestamptz, -- after a vacancy, nothing starts until the operator has looked or this has passed
    rewound_to timestamptz, -- until when slots may have run, by the word of an executor that outlived a restore
    primary key (namespace, name)
) with (fillfactor = 20);

create table executors (
    namespace text collate "C",
    id text collate "C",
    pool text collate "C" not null,
    member text collate "C" not null,
    pod text not null,
    pod_uid text not null,
    capacity integer not null,
    spare integer not null,
    draining boolean not null,
    claim bigint not null default 0, -- the token of its last claim
    started_at timestamptz not null,
    seen_at timestamptz not null,
    dead_at timestamptz,
    primary key (namespace, id)
) with (fillfactor = 20);

create sequence run_ids;

-- Unfinished runs, and the items of those that fan out. The states:
--   Waiting  for a place under the job's limit or its run's parallelism, or for the job to be resumed
--   Ready    to be claimed
--   Running  on `executor`; if that is empty, a Kubernetes Job that waits to be adopted
--   Delayed  between attempts
--   Fanned   waiting for its items
create table runs (
    namespace text collate "C",
    id bigint default nextval('run_ids'),
    job text collate "C" not null,
    state text collate "C" not null default 'Waiting',
    trigger text not null, -- Schedule, Manual, Annotation, Backfill, Retry or After
    request text, -- goes into the idempotency key; null for a slot's own run
    schedule text,
    slot timestamptz not null,
    previous_slot timestamptz,
    next_slot timestamptz,
    due_at timestamptz not null,
    created_at timestamptz not null,
    deadline timestamptz, -- Missed if not started by then
    upstream jsonb,
    chain text[], -- the jobs whose runs led to this one
    retry_of bigint,
    attempts_before integer not null default 0, -- made under the same idempotency key by the runs that this retries

    parent bigint,
    item text,
    items text[], -- for a retry, the items to do again
    items_total integer,
    items_left integer,
    items_succeeded integer,
    items_failed integer,

    -- Copied from the job whenever the run becomes Ready, so that a claim reads no other table.
    pool text collate "C",
    spec text collate "C",
    makes_job boolean,
    group_name text collate "C",
    priority integer,
    members text[],
    previous_result text,
    turn timestamptz, -- the order of claims within a priority; set while Ready or Running

    -- The current attempt.
    attempt integer not null default 0,
    failures integer not null default 0,
    losses integer not null default 0,
    executor text collate "C",
    member text collate "C",
    claim bigint,
    started_at timestamptz,
    adopted boolean not null default false,
    handle text,
    output text,
    stop text, -- the reason for which it has been told to stop
    wait_until timestamptz, -- Delayed: the next attempt
    released_at timestamptz, -- when its Kubernetes Job lost its executor

    -- No index holds `state` or anything else that a plain claim changes, and pages are left mostly empty: Postgres then
    -- writes the claim beside the old row, and touches no index. A row may double in size on its way to Running.
    waiting boolean generated always as (state = 'Waiting') stored,
    running_in text collate "C"
        generated always as (case when state = 'Running' then nullif(group_name, '') end) stored,
    primary key (namespace, id)
) with (fillfactor = 28);
create index runs_of_job on runs (namespace, job, waiting, created_at, id) where job is not null and parent is null;
create index runs_of_parent on runs (namespace, parent, waiting, created_at, id) where parent is not null;
create index runs_in_turn on runs (namespace, pool, group_name, priority desc, turn, id) where turn is not null;
create index runs_in_group on runs (namespace, running_in, due_at) where running_in is not null;
create index runs_released on runs (namespace, released_at) where released_at is not null;
create index runs_delayed on runs (namespace, wait_until) where wait_until is not null;
create index runs_expiring on runs (namespace, deadline) where deadline is not null;
create index runs_stopping on runs (namespace, stop) where stop is not null;

-- Finished runs and items, each with its last attempt, and stretches of skipped or missed slots.
create table history (
    namespace text collate "C",
    id bigint default nextval('run_ids'),
    job text collate "C" not null,
    phase text not null,
    reason text not null,
    message text,
    dead boolean not null default false,
    trigger text not null,
    request text,
    schedule text,
    slot timestamptz not null,
    last_slot timestamptz, -- of a stretch
    count bigint not null default 1,
    at_least boolean not null default false, -- the count is a lower bound
    previous_slot timestamptz,
    next_slot timestamptz,
    due_at timestamptz,
    created_at timestamptz not null,
    upstream jsonb,
    chain text[],
    retry_of bigint,
    attempts_before integer not null default 0,
    parent bigint,
    item text,
    items text[], -- of a retry that ended before it fanned out
    items_total integer,
    attempt integer not null default 0,
    executor text, -- null if the run ended between attempts
    started_at timestamptz,
    finished_at timestamptz not null,
    result text,
    output text,
    primary key (namespace, id)
);
create index history_of_job on history (namespace, job, dead, finished_at, id) where job is not null and parent is null;
create index history_of_parent on history (namespace, parent, finished_at, id) where parent is not null;

-- The attempts that did not end their run.
create table attempts (
    namespace text collate "C",
    run bigint,
    attempt integer,
    executor text not null,
    phase text not null,
    reason text not null,
    message text,
    started_at timestamptz not null,
    finished_at timestamptz not null,
    result text,
    output text,
    primary key (namespace, run, attempt)
);

-- These turn over many times a minute. Truncating takes a lock that would stall claims.
alter table runs set (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = off);
alter table jobs set (autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off);
alter table history set (autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off);

alter table tenancies enable row level security;
create policy own on tenancies using (login = current_user);

-- `is true` keeps the policy from serving as an index condition, which would tempt the planner to scan a namespace.
do $$
declare
    each_table text;
begin
    foreach each_table in array array[
        'namespaces', 'holdings', 'calendars', 'groups', 'specs', 'jobs', 'followers', 'requests', 'pools',
        'executors', 'runs', 'history', 'attempts'
    ] loop
        execute format('alter table %I enable row level security', each_table);
        execute format(
            'create policy own on %I using ((namespace = (select t.namespace from tenancies t)) is true)', each_table
        );
    end loop;
end $$;
