import { expect, test } from 'vitest';
import { configOf, datasetOf, sourceAt } from '../support/config.js';

const withSource = (source, dataset) => configOf(sourceAt('https://example.org', source), dataset);

test.each([
  [
    { ...withSource({}), sources: undefined, url_template: 'x' },
    /`url_template` is at the wrong level. It goes under `sources`/,
  ],
  [withSource({}, { max_pages: 3 }), /It goes under `pagination` in an entry of `sources`/],
  [withSource({ key: 'id' }), /sources\[0\]\.key: .*It goes at the top/],
  [withSource({ headers: {} }), /It goes under `http`/],
  [withSource({ decimal: ',' }), /It goes under `fields`/],
  [withSource({ http: { records: 'data' } }), /It goes under `sources`, in the entry of a source/],
  [withSource({ url: 'x' }), /Did you mean `url_template`/],
  [{ ...withSource({}), sources: { name: 'a' } }, /Start each source with a dash/],
])('misplaced key %# is told its place', (config, message) => expect(() => datasetOf(config)).toThrow(message));
