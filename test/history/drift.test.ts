import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { DriftSample, newDrifts } from '../../src/history/drift.js';
import { fieldKindsOf } from '../../src/records/field-kinds.js';

/** Each run is a number of rows and what each holds. Later runs bring newer rows. */
function rowsOf(...runs) {
  let at = 0;
  const rows = runs.flatMap(([count, record, more], run) =>
    range(count).map((n) => ({
      run,
      stream: 1,
      at: ++at,
      keyHash: String(at),
      kinds: fieldKindsOf({ raw: JSON.stringify(record(n)), mapped: null, detail: null }),
      filled: [record(n).price != null],
      ...more,
    })),
  );
  return rows.reverse();
}
const drifts = (...runs) =>
  newDrifts(rowsOf(...runs), runs.length - 1).map(({ field, change }) => `${field} ${change}`);
const [priced, bare] = [() => ({ price: 1 }), () => ({})];

test('fields that vanish, appear or change their kind are named, without those inside them', () => {
  const before = () => ({ region: 'a', seller: 'b', place: { zip: 1, town: 'c' } });
  const after = () => ({ area: 'a', seller: { name: 'b' }, place: { town: 'c' } });
  expect(drifts([200, before], [30, after]).sort()).toEqual([
    'area appeared',
    'place.zip vanished',
    'region vanished',
    'seller kind',
  ]);
});

test('a change that comes a few rows a run is named once', () => {
  const named = range(1, 12).map((runs) => drifts([200, priced], ...range(runs).map(() => [3, bare])).length);
  expect(named).toEqual([0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]);
});

test.each([
  ['a rare field', [500, (n) => (n % 20 ? {} : priced())], [200, bare]],
  ['a few rows', [500, priced], [10, bare]],
  ['rows that come in clusters', [700, (n) => (n % 140 < 30 ? {} : priced())], [30, bare]],
  ['a new partition', [200, priced], [100, bare, { stream: 2 }]],
  ['a backfill of older time', [200, priced], [100, bare, { at: -1 }]],
])('%s is no drift', (_, ...runs) => {
  expect(drifts(...runs)).toEqual([]);
  expect(new DriftSample(rowsOf(...runs)).emptied(0)).toBeNull();
});

test('a typed field counts as emptied while most of the latest rows lack it', () => {
  const mostly = [100, (n) => (n % 5 === 2 ? priced() : {})];
  expect(new DriftSample(rowsOf([200, priced], mostly)).emptied(0)).toEqual({ empty: 80, rows: 100 });
  expect(new DriftSample(rowsOf([200, priced], mostly, [15, priced])).emptied(0)).toBeNull();
});
