-- The texts of a row's typed fields that could not be read, as a JSON object. Null where there are none.
alter table backfill_store.versions add column unreadable text;
create index on backfill_store.versions (source) where unreadable is not null;

-- Whether the source's records fit the config: unchecked until its first load has ended, then fits or stopped.
alter table backfill_store.sources add column fit text not null default 'fits';
