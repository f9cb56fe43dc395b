-- A fingerprint is an object with a hash for each named part. Earlier schemas had one hash, of the request as it was sent.
alter table backfill_store.sources
  alter column fingerprint type jsonb using jsonb_build_object('request as sent', fingerprint),
  -- The source may file a row under another time than the row's own.
  add column files_elsewhere boolean not null default false;

alter table backfill_store.versions
  -- True if an earlier query brought the row, and the present one has not served its key. Otherwise null.
  add column inherited boolean,
  -- True if a rekey ended the row for being equal to another. Otherwise null.
  add column merged boolean;
create index on backfill_store.versions (source) where inherited;
