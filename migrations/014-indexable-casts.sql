-- Casts that an index can hold. Postgres's own casts to dates depend on settings, so it refuses to index them. A stored
-- value has the one spelling that means the same under all settings.
--
-- While a change to `fields` is applied, an index also meets rows that have another field in that place. The transaction
-- then sets `indexable_casts.lenient`, and gets a cast that is slower and never fails.
create function backfill_store.date_of(value text) returns date
language plpgsql immutable strict parallel safe as $$
begin
  if current_setting('indexable_casts.lenient', true) is distinct from 'on' then return value::date; end if;
  return case when value ~ '^[0-9]{4}-(0[1-9]|1[0-2])-[0-9]{2}$' then
    make_date(greatest(substr(value, 1, 4)::int, 1), substr(value, 6, 2)::int, 1) + (substr(value, 9, 2)::int - 1) end;
end $$;

create function backfill_store.timestamp_of(value text) returns timestamptz
language plpgsql immutable strict parallel safe as $$
begin
  if current_setting('indexable_casts.lenient', true) is distinct from 'on' then return value::timestamptz; end if;
  return case when value ~ '^.{10}T[0-9]{2}:[0-9]{2}:[0-9]{2}[.][0-9]+Z$' then
    timezone('UTC', backfill_store.date_of(left(value, 10)) + make_interval(
      hours => substr(value, 12, 2)::int, mins => substr(value, 15, 2)::int, secs => rtrim(substr(value, 18), 'Z')::float8)) end;
end $$;

-- Whoever may read a view must be able to call these, also where new functions are not public by default.
grant execute on function backfill_store.date_of, backfill_store.timestamp_of to public;
