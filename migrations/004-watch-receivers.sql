-- Each receiver has its own position and outbox. A receiver is `stdout`, or a hash of its URL, which may be a secret.
-- The rows that are already there do not say which URL they were for. They are `unnamed` until a watch names one.
alter table backfill_store.outbox
  drop constraint outbox_dataset_fkey,
  add column receiver text not null default 'unnamed';

alter table backfill_store.watch_positions
  add column receiver text not null default 'unnamed',
  drop constraint watch_positions_pkey,
  add primary key (dataset, receiver);

alter table backfill_store.outbox
  add foreign key (dataset, receiver) references backfill_store.watch_positions on update cascade on delete cascade;
