import type { Row } from '../core/row.js';
import type { Audit } from '../records/audit.js';
import type { Entry } from '../records/entry.js';
import type { Redaction } from '../records/redaction.js';
import { noteUnredacted, type RowMaker } from '../records/row-maker.js';
import { servedRow } from '../records/served-row.js';
import type { Source } from './source.js';
import { transformEntries } from './transform-entries.js';

/**
 * One row for each served record, with what is kept of it after the filter, `redact` and `transform`. `redact` applies
 * on both sides of `transform`, so that a path holds whether it names a served field or one that is made.
 */
export async function selectRows(
  source: Source,
  maker: RowMaker,
  entries: readonly Entry[],
  audit: Audit,
  redaction: Redaction | undefined,
): Promise<Row[]> {
  const { dataset, config } = source;
  const redact = (entry: Entry) => redaction?.ofEntry(entry) ?? entry;
  // These come first, since reading an entry adds the values from outside the record to its raw form.
  const own = entries.map((entry) => maker.fromEntry(entry));
  const chosen = entries.filter(({ isFilteredOut }) => !isFilteredOut).map(redact);
  const made = config.transform
    ? (await transformEntries(source, chosen)).map((outputs) => outputs.map(redact))
    : chosen.map((entry) => [entry]);
  let next = 0;
  return own.map((row, index) => {
    const kept = entries[index]?.isFilteredOut
      ? []
      : (made[next++] ?? []).map((entry) => maker.fromEntry(entry, audit));
    if (config.detail && !config.transform && kept[0]) noteUnredacted(kept[0], row);
    return servedRow(dataset, row, kept);
  });
}
