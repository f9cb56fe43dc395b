// Reads the rows that show whether a source's fields have drifted, and words the warnings.
import { sql } from 'kysely';
import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import type { Warning } from '../../core/events.js';
import type { Row } from '../../core/row.js';
import { type DriftRow, DriftSample, type FieldDrift, newDrifts } from '../../history/drift.js';
import { fieldKindsOf } from '../../records/field-kinds.js';
import { quoteValue } from '../../records/misfits.js';
import { type Catalog, versionsOf } from '../catalog/catalog.js';
import type { Db } from '../db/database.js';
import { hex, instant, millis } from '../db/sql-values.js';
import { readRun } from '../ledger/runs.js';

/** How many rows are read: of this run, of earlier runs, and of the versions that were replaced last. */
const ROWS = { brought: 500, earlier: 1000, replaced: 200 };
const MOST_FIELDS_NAMED = 20;

type Selected = Pick<Row, 'raw' | 'mapped' | 'detail' | 'keyHash' | 'at'> &
  Pick<DriftRow, 'run' | 'stream' | 'isAmendment' | 'isReplaced'> & { readonly filled: string };

/** A dataset's first run reads no row, since there is nothing earlier. */
async function readSample(
  tx: Db,
  catalog: Catalog,
  source: SourceConfig,
  id: number,
  run: number,
): Promise<DriftRow[]> {
  const earlier = await sql`
    select from backfill_store.runs where dataset = ${catalog.id} and id < ${run} order by id limit 1`.execute(tx);
  if (earlier.rows.length === 0) return [];
  const began = instant((await readRun(tx, catalog, run))?.startedAt);
  // A row without a time may have moved to an answer of this run, although an earlier run brought it.
  const broughtBy = sql`case when seen_at >= ${began} then ${run}::int else least(${run - 1}::int, (
    select run from backfill_store.answers a where (a.dataset, a.id) = (v.dataset, v.answer))) end`;
  const versions = versionsOf(catalog);
  const usable = sql`source = ${id} and not deleted and inherited is null and (${!source.detail} or detail is not null)`;
  // Rows of one time are in the order of their key's hash, which mixes the partitions.
  const newest = sql`order by at desc, key_hash`;
  const { rows } = await sql<Selected>`
    select raw, mapped, detail, ${hex('key_hash')} as "keyHash", ${millis('at')} as at, ${broughtBy} as run,
      streams[1] as stream, change is not distinct from 'amended' as "isAmendment", gone_at is not null as "isReplaced",
      array_to_json(array(select value is not null from unnest(typed) as value))::text as filled
    from (
      (select * from ${versions} where valid_from >= ${began} and (${usable} and gone_at is null and seen_at >= ${began}) is true
        ${newest} limit ${sql.lit(ROWS.brought)})
      union all (select * from ${versions} where gone_at is null and ${usable} and seen_at < ${began}
        ${newest} limit ${sql.lit(ROWS.earlier)})
      union all (select * from ${versions} where valid_to is not null and (${usable} and gone_at is not null and seen_at < ${began}) is true
        order by valid_to desc limit ${sql.lit(ROWS.replaced)})
    ) v order by v.at desc, key_hash`.execute(tx);
  return rows.map(({ raw, mapped, detail, filled, ...row }) => ({
    kinds: fieldKindsOf({ raw, mapped, detail }),
    filled: JSON.parse(filled),
    ...row,
  }));
}

function describeDrift(dataset: DatasetConfig, drift: FieldDrift): string {
  const what = drift.change === 'kind' ? `has changed from ${drift.from} to ${drift.to}` : `has ${drift.change}`;
  return `\`${quoteValue(dataset, drift.field)}\` ${what}`;
}

/** `reported` names the typed fields that already have a `field_unusable` warning. */
export async function driftWarnings(
  { tx, catalog, source: id }: { readonly tx: Db; readonly catalog: Catalog; readonly source: number },
  dataset: DatasetConfig,
  source: SourceConfig,
  run: number,
  reported: readonly string[],
): Promise<Warning[]> {
  const rows = await readSample(tx, catalog, source, id, run);
  const sample = new DriftSample(rows);
  const warnings = dataset.fields.flatMap(({ name, type, optional }, index) => {
    const found = type && !optional && !reported.includes(name) && sample.emptied(index);
    if (!found) return [];
    const message = `${source.name}: \`${name}\` used to be filled, and is null or unreadable in ${found.empty} of the latest ${found.rows} records. They are stored. If the source has renamed it or changed its form, mend \`map\` or \`fields\`. If it may be empty, give it \`optional: true\``;
    return [{ code: 'field_unusable', message }];
  });
  const drifts = newDrifts(rows, run);
  if (drifts.length === 0) return warnings;
  const named = drifts.slice(0, MOST_FIELDS_NAMED).map((drift) => describeDrift(dataset, drift));
  const more = drifts.length > named.length ? `, and ${drifts.length - named.length} more` : '';
  return [
    ...warnings,
    { code: 'schema_drift', message: `${source.name}: in its latest records, ${named.join(', ')}${more}` },
  ];
}
