// Where `time` is not the field that a source filters on, a window over a row's time may lack a row that is still served.

import { group } from 'd3-array';
import { sql } from 'kysely';
import { DAY } from '../../core/duration.js';
import { type Span, subtract, union } from '../../core/span.js';
import { spansOf } from '../../coverage/coverage.js';
import { type FinishedAnswer, rowsOutside } from '../../history/answer.js';
import type { RefetchRequest, SettleOptions } from '../../history/open-key-scan.js';
import { type Catalog, versionsOf } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { millis } from '../db/sql-values.js';
import { readFoldedLedger } from '../ledger/read-ledger.js';

/** Whether the answer has a row further outside its window than a time zone explains. */
export function hasStrayRow({ span, rows }: FinishedAnswer): boolean {
  const near = span && { start: span.start - DAY, end: span.end + DAY };
  return rowsOutside(near, rows.all).length > 0;
}

async function streamsWithMisses(db: Db, catalog: Catalog, source: number) {
  const streams = catalog.streams.filter((stream) => stream.source === source);
  const { rows } = await sql<{ id: number }>`
    select wanted as id from unnest(${streams.map(({ id }) => id)}::int[]) as wanted, lateral (
      select from backfill_store.misses where (dataset, stream) = (${catalog.id}, wanted) order by row_hash limit 1) m
  `.execute(db);
  const ids = new Set(rows.map(({ id }) => id));
  return streams.filter(({ id }) => ids.has(id));
}

/**
 * Adds, for each source that may file rows elsewhere, the windows that brought its missed rows, as far as this run has
 * not completed them. An answer that holds a row clears its misses.
 */
export async function withWindowsOfOrigin(
  db: Db,
  catalog: Catalog,
  { run, sources }: SettleOptions,
  requests: readonly RefetchRequest[],
): Promise<RefetchRequest[]> {
  const keyOf = ({ source, partition }: RefetchRequest['stream']) => JSON.stringify([source, partition]);
  const asked = group(requests, ({ stream }) => keyOf(stream));
  const widened = new Map<string, RefetchRequest[]>();
  for (const source of catalog.sources.filter(({ name, filesElsewhere }) => filesElsewhere && sources.includes(name))) {
    for (const { id, partition } of await streamsWithMisses(db, catalog, source.id)) {
      const { rows: origins } = await sql<Span>`
        select ${millis('asked_start')} as start, ${millis('asked_end')} as "end" from backfill_store.answers
        where dataset = ${catalog.id} and isfinite(asked_start) and id in (
          select v.answer from backfill_store.misses m, lateral (
            select answer from ${versionsOf(catalog)}
            where gone_at is null and (key_hash, row_hash, source) = (m.key_hash, m.row_hash, ${source.id}) offset 0) v
          where m.dataset = ${catalog.id} and m.stream = ${id})`.execute(db);
      if (origins.length === 0) continue;
      const ofRun = (await readFoldedLedger(db, catalog, [id])).filter((finding) => finding.run === run);
      const stream = { source: source.name, partition };
      const spans = union([
        ...subtract(union(origins), spansOf(ofRun, 'complete')),
        ...(asked.get(keyOf(stream)) ?? []).flatMap(({ span }) => span ?? []),
      ]);
      widened.set(
        keyOf(stream),
        spans.map((span) => ({ stream, span })),
      );
    }
  }
  return [...requests.filter(({ stream }) => !widened.has(keyOf(stream))), ...[...widened.values()].flat()];
}
