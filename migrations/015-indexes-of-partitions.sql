-- Two indexes move from `versions` to each of its partitions, so that a first load can build them when it ends.
drop index backfill_store.versions_key_hash_row_hash_source_dataset_idx, backfill_store.versions_valid_from_idx;

do $$
declare part text;
begin
  for part in
    select relname from pg_catalog.pg_inherits join pg_catalog.pg_class on oid = inhrelid
    where inhparent = 'backfill_store.versions'::regclass
  loop
    execute format('create unique index %I on backfill_store.%I (key_hash, row_hash, source) where gone_at is null',
      part || '_by_key', part);
    execute format('create index %I on backfill_store.%I (valid_from)', part || '_by_valid_from', part);
  end loop;
end $$;
