-- The requests that count against a quota. They belong to a host, whose hash is the key, and to no dataset.
-- Times are epoch milliseconds.
create table backfill_store.sent_requests (
  key text not null,
  number bigint not null,
  sent_at float8 not null,
  keep_until float8 not null,
  primary key (key, number)
);
create index on backfill_store.sent_requests (key, sent_at, number);
create index on backfill_store.sent_requests (keep_until);
