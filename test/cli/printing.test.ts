import { expect, test } from 'vitest';
import { probeText } from '../../src/api/text/probe.js';
import { planText, summaryText } from '../../src/api/text/summary.js';
import { table } from '../../src/api/text/table.js';
import { createPaint, harmless, harmlessJson } from '../../src/api/text/terminal.js';
import { createProgress } from '../../src/cli/print/progress.js';
import { backfill, phrase, publicLocation, spellCommand, spellPhrase } from '../../src/core/command-line.js';

const ESCAPE = '\u001b';
const STEERING = `${ESCAPE}[2J\u009b1m\r\u202e`;

test("a source's text cannot steer the terminal, while our own colours get through", () => {
  const paint = createPaint(true);
  expect(paint.apply(harmless(paint.bad(STEERING)))).toBe(`${ESCAPE}[31m\\u001b[2J\\u009b1m\\u000d\\u202e${ESCAPE}[0m`);
  const json = harmlessJson(JSON.stringify(STEERING));
  expect(json).toMatch(/^[ -~]+$/);
  expect(JSON.parse(json)).toBe(STEERING);
});

test('tables align wide characters and keep a row on one line', () => {
  expect(
    table(
      [
        ['東京', '1'],
        ['a\nb', '20'],
      ],
      [1],
    ),
  ).toEqual(['東京   1', 'a b   20']);
});

test.each([
  ['postgres://me:p%40ss@db:5432/x', 'postgres://me@db:5432/x'],
  ['postgres://me:p@ss@db/x', 'postgres://me@db/x'],
  ['postgres://db:5432/x?password=a@b&sslmode=require', 'postgres://db:5432/x?sslmode=require'],
  ['postgres://db:5432/x?user=me@corp&password=b', 'postgres://db:5432/x?user=me@corp'],
  ['data/a:b@c', 'data/a:b@c'],
])('%s is shown as %s', (location, shown) => expect(publicLocation(location)).toBe(shown));

test("printed commands carry the call's config and database", () => {
  const globals = { config: "Jo's data.yaml", database: 'postgres://me:secret@db/x' };
  const flags = `--config 'Jo'\\''s data.yaml' --database postgres://me@db/x`;
  expect(spellCommand(backfill('gaps'), globals)).toBe(`backfill gaps ${flags}`);
  expect(spellPhrase(phrase`Run ${backfill('rekey')}, or \`backfill init URL\`.`, globals)).toBe(
    `Run \`backfill rekey ${flags}\`, or \`backfill init URL\`.`,
  );
});

const summary = {
  dataset: 'trades',
  complete: true,
  range: { start: '2005-12-31T18:30:00.000Z', end: '2026-06-15T12:00:00.000Z' },
  requests: 3,
  windows: { complete: 1, truncated: 0, failed: 0, blocked: 0 },
  records: { new: 0, unchanged: 1400, amended: 0, withdrawn: 0 },
  evidence: { total: 1 },
  sources: [{ name: 'nse', total: 1400 }],
  gaps: [],
  unconfirmed: [],
  accepted: [],
  warnings: [],
  repair: [],
  advice: [],
};
const textOf = (more) =>
  summaryText({ ...summary, ...more }, { zone: 'Asia/Kolkata', elapsed: 48_000 }, { paint: createPaint(false) });

test('a quiet run shows every count, and its evidence', () => {
  expect(textOf({})).toBe(`trades  2006-01-01 → 2026-06-15  complete
  windows     1 complete, 0 failed, 0 blocked, 0 truncated
  requests    3 in 48 s
  records     0 new, 1,400 unchanged, 0 amended, 0 withdrawn
  evidence    nothing new: 1 window by total
  total       nse reports 1,400`);
});

test("a gap is given in the dataset's days, on one line, with the command that repairs it", () => {
  const span = { start: '2019-03-03T18:30:00.000Z', end: '2019-03-04T18:30:00.000Z' };
  const gap = { source: 'nse', partition: null, ...span, outcome: 'failed', reason: 'HTTP 500\nall is well' };
  const text = textOf({ complete: false, gaps: Array(15).fill(gap), repair: ['backfill gaps'] });
  expect(text).toContain('gap         2019-03-04  nse  failed: HTTP 500 all is well\n');
  expect(text).toContain('and 3 more: see `backfill gaps --list`');
  expect(text).toMatch(/incomplete[\s\S]+Run `backfill gaps`/);
});

test.each([
  [4, true],
  [null, false],
])(
  'a spent budget says what is left, and with least_requests %s whether it was too small',
  (least_requests, isSaid) => {
    const budget = { limit: 'max_requests', requests_needed: 23, come_back: null, least_requests };
    const text = textOf({ complete: false, budget });
    expect(text).toContain('Stopped at --max-requests, with about 23 requests left to do.');
    expect(text.includes('too small to prove anything: allow at least 4 requests')).toBe(isSaid);
  },
);

test("a plan does not call a feed's first update a catalogue", () => {
  const plan = { dataset: 'ads', windows: [{ source: 'site', partition: null, start: null, end: null }] };
  expect(planText(plan, { timezone: 'UTC', sources: [{ name: 'site', kind: 'feed' }] })).toContain('the newest pages');
});

test('a probe suggests the config lines for what it found', () => {
  const source = { name: 'nse', row_cap: 500, byte_cap: null, max_span_days: 90, problem: null };
  const text = probeText({ requests: 1, sources: [{ ...source, tried: [{ days: 128, rows: 500, note: 'cut' }] }] });
  expect(text).toMatch(/128 +500 +cut[\s\S]+window:\n +row_cap: 500\n +max: 90d/);
});

function progressOver(seconds, isTerminal) {
  const written = [];
  let now = 0;
  const progress = createProgress({ write: (text) => written.push(text), columns: 100 }, () => now, isTerminal);
  for (let second = 0; second <= seconds; second++) {
    now = second * 1000;
    progress.update({ type: 'progress', done: second / 100, requests: second, rows: second * 500 });
  }
  return written;
}

test('a pipe gets a plain line now and then', () => {
  expect(progressOver(40, false)).toEqual([
    '5%  2,500 rows  5 requests  500 rows/s  95 s left\n',
    '35%  17,500 rows  35 requests  500 rows/s  65 s left\n',
  ]);
});

test('a terminal gets a bar with the rate and the time left', () => {
  expect(progressOver(50, true).at(-1)).toBe(
    `\r${ESCAPE}[K${'█'.repeat(10)}${'░'.repeat(10)} 50%  25,000 rows  50 requests  500 rows/s  50 s left`,
  );
});
