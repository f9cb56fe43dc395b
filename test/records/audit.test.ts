import { expect, test } from 'vitest';
import { Audit } from '../../src/records/audit.js';
import { createRowMaker, entryOfRaw } from '../../src/records/row-maker.js';
import { configOf, datasetOf, sourceAt } from '../support/config.js';

test('an ambiguous number is remembered through a huge answer, until another shows the decimal mark', () => {
  const dataset = datasetOf(configOf([sourceAt('http://127.0.0.1')]));
  const [source] = dataset.sources;
  const [audit, maker] = [new Audit(dataset, source), createRowMaker(dataset, source, source.partitions[0])];
  const serve = (amount) => maker.fromEntry(entryOfRaw(JSON.stringify({ id: 1, day: '2020-01-01', amount })), audit);
  serve('1,234');
  for (let amount = 0; amount < 21_000; amount++) serve(String(amount));
  expect(audit.misfit()).toBeNull();
  serve('12,5');
  expect(audit.misfit()).toMatch(/"1,234" may be 1.234 and not 1234/);
});
