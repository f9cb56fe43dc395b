-- What distributed runs and their workers know of each other. None of it outlives them, so it is neither logged nor dumped.
-- The jobs themselves are in the schema `backfill_queue`, which pg-boss creates on first use.

create unlogged table backfill_store.processes (
  id uuid primary key,
  -- run or worker
  role text not null,
  dataset_name text not null,
  -- Named after the settings that decide what is asked and stored, so that only like processes work together.
  queue text not null,
  -- The jobs that a worker has in hand.
  jobs uuid[] not null,
  seen_at timestamptz not null
);

-- The pace of a host, under a hash of its name, which may have come from the environment.
create unlogged table backfill_store.hosts (
  host text primary key,
  next_start timestamptz not null default 'epoch',
  held_until timestamptz not null default 'epoch'
);

-- A request that is under way.
create unlogged table backfill_store.turns (
  id uuid primary key,
  host text not null,
  process uuid not null,
  concurrency integer not null
);
