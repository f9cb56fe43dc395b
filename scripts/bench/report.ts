import type { Timing } from './processes.js';

export type Results = Map<string, Timing[]>;
type Target = [text: string, isMet: (figure: number) => boolean];

const median = (numbers: number[]) => {
  const sorted = numbers.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? Number.NaN) + (sorted[sorted.length >> 1] ?? Number.NaN)) / 2;
};

const table = (head: string[], rows: unknown[][]) =>
  [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`);

function targetsOf(results: Results) {
  const seconds = (name: string) => median(results.get(name)?.map((result) => result.seconds) ?? []);
  const requests = (name: string) => median(results.get(name)?.map(({ json }) => json?.requests ?? Number.NaN) ?? []);
  const ratio = (name: string, base: string) => seconds(name) / seconds(base);
  const onPostgres = (name: string, base: string) => ratio(`postgres: ${name}`, `postgres: ${base}`);
  const peak = (pattern: RegExp) =>
    Math.max(...[...results].flatMap(([name, own]) => (pattern.test(name) ? own.map((one) => one.megabytes) : [])));
  const atMost = (limit: number): Target => [`at most ${limit}`, (figure) => figure <= limit];
  const under = (limit: number): Target => [`under ${limit}`, (figure) => figure < limit];
  // A tenth is allowed for noise.
  const noSlower = atMost(1.1);
  const targets: [name: string, figure: number, Target][] = [
    ...['first load', 'refetch'].flatMap((name) =>
      [name, `${name}, with a total`].flatMap((own): typeof targets => [
        [`${own} / other commit`, onPostgres(own, `${own}, other commit`), atMost(name === 'refetch' ? 0.7 : 0.75)],
        [`${own} / floor`, onPostgres(own, 'floor'), atMost(name === 'refetch' ? 1.5 : 2)],
      ]),
    ),
    ['first load, embedded / Postgres', ratio('embedded: first load', 'postgres: first load'), atMost(2)],
    ['creating the embedded database, s', seconds('embedded: creation'), under(2)],
    ['large load / first load', onPostgres('large load', 'first load'), atMost(11)],
    ...Object.entries({ csv: 0.8, jsonl: 0.8, parquet: 1.5 }).map(([format, most]): (typeof targets)[number] => [
      `export as ${format} / psql`,
      onPostgres(`large export, ${format}`, 'psql copy'),
      atMost(most),
    ]),
    ...Object.entries({ postgres: 350, embedded: 1000 }).flatMap(([kind, most]) =>
      ['large load', 'large export', 'one paged window', 'one CSV file'].map((name): (typeof targets)[number] => [
        `${kind}: ${name}, MB`,
        peak(new RegExp(`^${kind}: ${name}`)),
        atMost(most),
      ]),
    ),
    ['update, large / small table', onPostgres('large update', 'large update, last tenth stored'), noSlower],
    ['update, large / small archive', onPostgres('large update', 'update'), noSlower],
    ...['postgres', 'embedded'].flatMap((kind): typeof targets => {
      const [few, many] = [`${kind}: update, partitions`, `${kind}: update, ten times the partitions`];
      const [young, old] = [`${kind}: update after 10`, `${kind}: update after 10000`];
      return [
        [`${kind}: update after 10,000 / after 10`, ratio(old, young), atMost(1.2)],
        [`${kind}: its requests, after 10,000 / after 10`, requests(old) / requests(young), atMost(1)],
        [`${kind}: update of ten times the partitions / update`, ratio(many, few), atMost(11)],
        [`${kind}: update of ten times the partitions, MB`, peak(new RegExp(`^${many}`)), under(400)],
        [`${kind}: update of partitions / fetching each`, ratio(few, `${kind}: fetch each, partitions`), atMost(3)],
      ];
    }),
    ['--help / node -e 0', ratio('--help', 'node -e 0'), under(3)],
    ['one worker / four', ratio('workers: 1', 'workers: 4'), ['at least 3', (figure) => figure >= 3]],
  ];
  return targets.filter(([, figure]) => Number.isFinite(figure));
}

/** Two Markdown tables: what was timed, and the targets that those times bear on. */
export function report(results: Results) {
  const times = [...results].map(([name, own]) => {
    const of = (key: 'seconds' | 'cpu' | 'megabytes') => own.map((result) => result[key]);
    const range = [Math.min(...of('seconds')), Math.max(...of('seconds'))].map((each) => each.toFixed(2)).join(' to ');
    const [seconds, cpu] = [of('seconds'), of('cpu')].map((figures) => median(figures).toFixed(2));
    const megabytes = Math.max(...of('megabytes')).toFixed(0);
    return [name, own.length, seconds, own.length > 1 ? range : '', cpu, megabytes, own[0]?.json?.requests ?? ''];
  });
  const targets = targetsOf(results).map(([name, figure, [target, isMet]]) => [
    name,
    figure.toFixed(figure < 100 ? 2 : 0),
    target,
    isMet(figure) ? 'met' : 'MISSED',
  ]);
  return [
    ...table(['process', 'runs', 'median s', 'range', 'CPU s', 'peak MB', 'requests'], times),
    '',
    ...table(['figure', 'measured', 'target', ''], targets),
  ].join('\n');
}
