import { parse } from 'yaml';
import { loadConfigText } from '../../src/config/load.js';
import { unpackTexts } from '../../src/core/packed-texts.js';
import { readCurl } from '../../src/operations/init/curl.js';
import { draftFrom } from '../../src/operations/init/draft.js';
import { pastedUrl } from '../../src/operations/init/pasted.js';
import { openSources } from '../../src/source/open-sources.js';
import { NOW } from '../support/config.js';
import { readWindow } from '../support/target.js';

const DAY = 86_400_000;
const QUICK = { SCRAPE_PAGE_DELAY_S: '0' };

/** Waits take no time. */
function quickClock() {
  let now = NOW;
  return {
    now: () => now,
    async sleep(ms) {
      now += ms;
    },
  };
}

/** Three a day through 2020, oldest first. `at` is an instant of that day. */
export const RECORDS = Array.from({ length: 366 * 3 }, (_, index) => {
  const at = Date.UTC(2020, 0, 1) + Math.floor(index / 3) * DAY + ((index % 3) * 10 + 1) * 3_600_000 + index * 1000;
  return { id: index + 1, day: new Date(at).toISOString().slice(0, 10), amount: (index * 37) % 100, at };
});

export const plain = ({ at, ...record }) => record;
export const between = (from, to) => RECORDS.filter(({ day }) => from <= day && day <= to);
export const MARCH = 'from=2020-03-01&to=2020-03-31';

/** Runs init on a URL or a curl command. `fetch` gets all pages of some days through the config that it wrote. */
export async function init(given) {
  const events = [];
  const surroundings = { clock: quickClock(), env: QUICK, emit: (event) => events.push(event) };
  const draft = await draftFrom(given.startsWith('curl') ? readCurl(given) : pastedUrl(given), surroundings);
  const config = parse(draft.text);
  const fetch = async (from = undefined, end = undefined, env = {}) => {
    const dataset = loadConfigText(draft.text, 'config', { ...QUICK, ...env }, NOW);
    const [source] = dataset.sources;
    const sources = openSources({ ...surroundings, dataset });
    const target = { opened: sources.of(source), partition: source.partitions[0] };
    const span = from ? { start: Date.parse(from), end: Date.parse(end) } : null;
    const { rows, failure } = await readWindow(target, { span }).finally(sources.close);
    if (failure) throw failure;
    // Pages may overlap, and the store keeps such a row once.
    const distinct = [...new Map(rows.map((row) => [row.rowHash, row])).values()];
    return distinct.map(({ typed }) =>
      Object.fromEntries(dataset.fields.map(({ name }, index) => [name, unpackTexts(typed)[index]])),
    );
  };
  const unsure = draft.unsure.map(({ about }) => about);
  return { draft, config, source: config.sources[0], fetch, unsure, events };
}

export const idsOf = (records) => records.map(({ id }) => Number(id)).sort((a, b) => a - b);

/** What a config written from March must get for June. */
export const JUNE = { from: '2020-06-01', end: '2020-07-01', ids: idsOf(between('2020-06-01', '2020-06-30')) };
