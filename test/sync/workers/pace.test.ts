import { describe, expect, test } from 'vitest';
import { queueNameOf } from '../../../src/sync/workers/queue-name.js';
import { register } from '../../../src/sync/workers/registration.js';
import { configOf, datasetOf, sourceAt } from '../../support/config.js';
import { hasPostgres, newDatabase } from '../../support/databases.js';

const HOUR = 3_600_000;
const datasetWith = (source, url = 'http://127.0.0.1:9') => datasetOf(configOf(sourceAt(url, source)));

describe.skipIf(!hasPostgres)('the shared pace', () => {
  /** Two processes whose clocks disagree. */
  async function pair() {
    const database = await newDatabase('server');
    const at = (now) => register(database, { dataset: datasetWith({}), clock: { now: () => now } }, 'worker');
    const [first, second] = await Promise.all([at(0), at(100 * HOUR)]);
    return { database, first, second };
  }

  test("holds one process to another's delay, on the server's clock", async () => {
    const { first, second } = await pair();
    await first.pacer.take('a', { delay: HOUR, concurrency: 4 });
    const { because, askAgainAt } = await second.pacer.take('a', { delay: 0, concurrency: 4 });
    expect([because, Math.round(askAgainAt / HOUR)]).toEqual(['delay', 101]);
    expect(await second.pacer.take('b', { delay: 0, concurrency: 4 })).toHaveProperty('release');
  });

  test('gives no more turns than the concurrency, and frees those of the dead', async () => {
    const { database, first, second } = await pair();
    const pace = { delay: 0, concurrency: 2 };
    const answers = await Promise.all(Array.from({ length: 6 }, () => first.pacer.take('a', pace)));
    expect(answers.filter((answer) => 'release' in answer)).toHaveLength(2);
    expect(await second.pacer.take('a', pace)).toMatchObject({ because: 'concurrency' });
    await database.pool.query(`update backfill_store.processes set seen_at = seen_at - interval '1 minute'`);
    expect(await second.pacer.take('a', pace)).toHaveProperty('release');
  });
});

test('workers may differ in how they reach a source, but not in what they ask or read', () => {
  const name = queueNameOf(datasetWith({}));
  expect(queueNameOf(datasetWith({ http: { headers: { from: 'me' } } }, 'http://localhost:8'))).toBe(name);
  const others = [{ records: 'rows' }, { total: 'n' }, { window: { end: 'exclusive' } }, { timezone: 'Asia/Tokyo' }];
  const patterns = ['(a)', '(b)'].map((pattern) => ({ total: { path: 'n', pattern } }));
  expect(new Set([name, ...[...others, ...patterns].map((each) => queueNameOf(datasetWith(each)))]).size).toBe(7);
});
