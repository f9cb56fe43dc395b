import type { Collected } from '../collect/collected.js';
import type { Dataset, Source } from '../config/dataset.js';
import type { Listing } from '../judge/listing.js';
import { type Claims, type Profile, profileOf } from '../judge/profile.js';
import type { Row } from '../model/row.js';
import type { Span } from '../model/span.js';
import { type Stream, unitsInDay } from './stream.js';

/** With `time_moves`, a record that is edited while its window is read comes twice, as two rows. */
const identityOf = (dataset: Dataset, row: Row): string => (dataset.time_moves ? row.keyHash : row.rowHash);

function claimsOf(
  source: Source,
  { total, cut, rows, repeatedAcrossPages, pages }: Collected,
  distinct: number,
): Claims {
  const twice = rows.length - distinct;
  const isOnePage = pages.filter((page) => page.rows > 0).length <= 1;
  const equalInPage = () => rows.length - new Set(rows.map(({ rowHash }) => rowHash)).size - repeatedAcrossPages;
  const copies = twice === 0 || isOnePage ? twice : Math.max(0, equalInPage());
  return { total: source.total_is === 'exact' || source.count ? total : null, cut, copies, repeats: twice - copies };
}

/** What the judge needs of a window's answer. `window` counts grid units. */
export function profileFrom(dataset: Dataset, { source, grid }: Stream, window: Span, collected: Collected): Profile {
  const sightings = collected.rows.map((row) => ({
    unit: row.at === null ? null : grid.indexOf(row.at),
    key: Number.parseInt(row.keyHash.slice(0, 12), 16),
    identity: identityOf(dataset, row),
    bytes: row.raw.length,
  }));
  const outline = profileOf(sightings, window, unitsInDay(source));
  return { ...outline, ...claimsOf(source, collected, outline.distinct) };
}

export function listingFrom(dataset: Dataset, source: Source, collected: Collected): Listing {
  const { rows, pages, end } = collected;
  const distinct = new Set(rows.map((row) => identityOf(dataset, row))).size;
  return {
    ...claimsOf(source, collected, distinct),
    rows: rows.length,
    distinct,
    pageSizes: pages.map((page) => page.rows),
    end,
  };
}
