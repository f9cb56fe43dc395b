-- The latest run. An answer of an earlier one comes too late, and is refused.
alter table backfill_store.datasets add column last_run integer not null default 0;

-- How a run ended. All are null for one that is under way or was killed, and for those of earlier schemas.
alter table backfill_store.runs
  add column ended_at timestamptz,
  add column complete boolean,
  -- It set out to bring the dataset up to the present.
  add column is_update boolean,
  add column requests integer,
  add column warnings jsonb;
create index on backfill_store.runs (dataset, asked_start);
create index on backfill_store.runs (dataset, asked_end);
create index on backfill_store.runs (dataset, id) where complete and is_update;

alter table backfill_store.answers
  add column bytes float8,
  -- In milliseconds.
  add column reach float8;
create index on backfill_store.answers (dataset, stream, epoch, id);
create index on backfill_store.answers (dataset, run);
drop index backfill_store.answers_dataset_stream_stored_at_idx;

-- What a stream's ledger comes to, up to one answer. It is derived: where a row is missing, the ledger is read whole.
create table backfill_store.folds (
  dataset integer not null references backfill_store.datasets on delete cascade,
  stream integer not null,
  epoch integer not null,
  last_answer integer not null,
  -- A JSON list.
  entries text not null,
  primary key (dataset, stream)
);

-- The runs that hold a dataset or wait for it. The lowest ticket holds it. By name, since a first run has no dataset yet.
create table backfill_store.leases (
  dataset_name text not null,
  -- A hash of what the run was asked to do.
  purpose text not null,
  ticket bigint generated always as identity,
  holder uuid not null unique,
  -- Processes with the same `machine` can see each other's `pid`.
  machine text not null,
  pid integer not null,
  since timestamptz not null,
  seen_at timestamptz not null,
  primary key (dataset_name, purpose)
);

create view backfill._runs as
select
  d.name as dataset,
  r.id as run,
  r.complete,
  r.is_update,
  r.started_at,
  r.ended_at,
  r.asked_start,
  r.asked_end,
  r.requests,
  r.new_records,
  r.amended_records,
  r.withdrawn_records,
  r.warnings
from backfill_store.runs r
join backfill_store.datasets d on d.id = r.dataset;

-- A dataset that is named `runs` keeps its view.
do $$ begin
  if to_regclass('backfill.runs') is null then create view backfill.runs as select * from backfill._runs; end if;
end $$;
