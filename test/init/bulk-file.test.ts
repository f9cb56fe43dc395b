import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { sampleOfBulk } from '../../src/operations/init/bulk-sample.js';

const lineOf = (id) => `{"id":${id},"note":"${'x'.repeat(100_000)}"}\n`;

function sampleOf(count) {
  const body = gzipSync(Array.from({ length: count }, (_, id) => lineOf(id)).join(''), { level: 1 });
  const answer = { url: 'http://localhost/all.jsonl.gz', status: 200, headers: {}, body };
  return sampleOfBulk(answer, { unpack: 'gzip', maxBytes: 1 << 28, quote: (text) => text });
}

test('init looks at the first records of a bulk file, and at all of a smaller one', async () => {
  const ids = (await sampleOf(200)).records(undefined).map((entry) => entry.at('id'));
  expect(ids.slice(0, 3)).toEqual([0, 1, 2]);
  expect(ids.length).toBeLessThan(30);
  expect(await sampleOf(3)).toBeUndefined();
});
