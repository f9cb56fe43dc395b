import { readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { dropDataset } from '../../src/operations/rekey/drop.js';
import { onQuickestDatabase, sharedDatabase } from '../support/databases.js';
import { bench, item } from '../support/store.js';
import { dump, newFile, resealed, restore } from './support.js';

const refusal = (message) => ({ name: 'UsageError', message: expect.stringMatching(message) });

onQuickestDatabase((kind) => {
  const database = sharedDatabase(kind);

  /** A dump of a dataset that the database no longer has. */
  async function dumped() {
    const items = bench(database());
    await items.run([item(1, 1), item(2, 2)]);
    const { file } = await dump(database(), items.name);
    await dropDataset(database(), items.name);
    const other = newFile();
    const refuses = (bytes, message) => {
      writeFileSync(other, bytes);
      return expect(restore(database(), items.name, other)).rejects.toMatchObject(refusal(message));
    };
    const leftovers = () =>
      items.query(`select name from backfill_store.datasets union all
        select relname from pg_class where relname ~ '^(versions_[0-9]+|items_.*)$'`);
    return { name: items.name, file, bytes: readFileSync(file), refuses, leftovers };
  }

  if (kind === 'embedded')
    test('a file that is cut, or has a byte changed, is refused', async () => {
      const { bytes, refuses, leftovers } = await dumped();
      // Every byte of the header and the trailer, and every third between them.
      for (let at = 0; at < bytes.length; at += at < 40 || at > bytes.length - 44 ? 1 : 3) {
        await refuses(bytes.subarray(0, at), /is (damaged|empty)/);
        await refuses(
          bytes.map((byte, index) => (index === at ? byte ^ (1 << (at % 8)) : byte)),
          /is damaged|newer version/,
        );
      }
      for (const more of [Buffer.alloc(1), Buffer.from('more'), bytes]) {
        await refuses(Buffer.concat([bytes, more]), /is damaged/);
      }
      expect(await leftovers()).toEqual([]);
    });

  test('other files, newer dumps and those of another dataset are named as such', async () => {
    const { name, file, refuses } = await dumped();
    await refuses('id,day\n1,2026-01-01\n', /is not a dump/);
    await refuses(gzipSync('x'.repeat(1e6)), /is not a dump/);
    await refuses(gzipSync('{"backfill_dump":2,"sealed":"otherwise"}\n'), /newer version.*format 2/);
    await refuses(
      resealed(file, (text) => text.replace(/"schema":\d+/, '"schema":999')),
      /newer version.*schema 999/,
    );
    const fails = (dataset, path, message) =>
      expect(restore(database(), dataset, path)).rejects.toMatchObject(refusal(message));
    await fails('trades', file, `holds the dataset ${name}, but the config names trades`);
    await fails(name, `${file}.gone`, /no such file/);
    await fails(name, dirname(file), /not a regular file/);
  });

  test('a sealed file with wrong lines leaves nothing, however late they come', async () => {
    const { file, refuses, leftovers } = await dumped();
    for (const [from, to, message] of [
      [/\n.*\n(?=\{"rows")/, '\n', /not those it counts/],
      [/\n\{"rows".*/, '', /not those it counts/],
      [/\n(.*\n)(\{"rows".*"versions":)2/, '\n$1$1$23', /do not fit/],
      [/$/, '\n[]', /after its end/],
      [/,null\]\n(?=\{"rows")/, ']\n', /line \d+ cannot be read/],
      ['"false"', '"perhaps"', /do not fit/],
      ['"table":"misses"', '"table":"migrations"', /unknown table/],
      ['"mapped"', '"mapped) select 1; --"', /unknown or repeated column/],
      ['"mapped"', '"dataset"', /unknown or repeated column/],
      ['"mapped"', '"raw"', /unknown or repeated column/],
      ['\\"number\\"', '\\"int; select 1\\"', /fields cannot be read/],
      ['\\"name\\":\\"amount\\"', '\\"name\\":\\"day\\"', /do not fit/],
      [/\{"table":"datasets".*\n.*\n/, '', /does not start with one dataset/],
    ]) {
      await refuses(
        resealed(file, (text) => text.replace(from, to)),
        message,
      );
    }
    expect(await leftovers()).toEqual([]);
  });
});
