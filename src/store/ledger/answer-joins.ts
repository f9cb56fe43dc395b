// Joins for an answer `a`. `offset 0` makes each a look-up by key. Left to itself, a planner whose statistics lag behind a
// load may pair every answer with every stream and every finding.
import { sql } from 'kysely';

/** The findings of its latest verdict, as `l`. */
export const WITH_FINDINGS = sql`cross join lateral (
  select * from backfill_store.ledger where (dataset, answer, judged_at) = (a.dataset, a.id, a.judged_at) offset 0) l`;

/** Its stream as `t`, and that stream's source as `s`. */
export const WITH_STREAM = sql`
  cross join lateral (select * from backfill_store.streams where (dataset, id) = (a.dataset, a.stream) offset 0) t
  cross join lateral (select * from backfill_store.sources where (dataset, id) = (t.dataset, t.source) offset 0) s`;
