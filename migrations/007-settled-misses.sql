-- The miss of a row that is kept stays on record, since a dropped one would read as presence. Settling passes over it.
alter table backfill_store.misses add column is_settled boolean not null default false;
create index on backfill_store.misses (dataset, key_hash) where not is_settled;
