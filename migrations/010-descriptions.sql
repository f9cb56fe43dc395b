-- What reading a dataset needs of its config, without secrets. Null until a release that knows the column writes it.
alter table backfill_store.datasets add column description json;
