-- How many equal rows one answer had, as a JSON object by stream. A stream that is not named served the row once.
alter table backfill_store.versions add column copies jsonb;
create index on backfill_store.versions (source, at) where copies is not null;

-- How many rows were served at each time, as a JSON list of [milliseconds, rows]. Null where all were stored as served.
alter table backfill_store.answers add column served_times jsonb;

-- The paths that have been redacted in the source's stored rows.
alter table backfill_store.sources add column redaction jsonb;
