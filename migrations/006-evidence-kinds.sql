-- The kinds of evidence that prove a complete span, which earlier schemas had only at the start of its text.
alter table backfill_store.ledger add column kinds text[] not null default '{}';
update backfill_store.ledger set kinds = string_to_array(split_part(evidence, ':', 1), ', ') where outcome = 'complete';
