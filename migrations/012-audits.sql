-- What `verify` last found, for each kind of check: sample, totals or counts.
create table backfill_store.audits (
  dataset integer not null references backfill_store.datasets on delete cascade,
  kind text not null,
  audited_at timestamptz not null,
  result jsonb not null,
  primary key (dataset, kind)
);

-- The versions that `reconcile --withdraw` ended. Their source's rows of that key are never shown again.
create table backfill_store.retired_versions (
  dataset integer not null references backfill_store.datasets on delete cascade,
  version bigint not null,
  primary key (dataset, version)
);
