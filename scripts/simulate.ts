// npm run simulate [-- --runs N] [--lives N] [--audits N] [--behaviour TEXT] [--first SEED] [--jobs N]
// With `--behaviour NAME --seed N` it replays one run or life, and prints every request.
import { fork } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { max, mean, range, sum } from 'd3-array';
import type { Result, Simulation } from '../test/simulation/simulations.js';
import { failuresOf, MOST_MEAN_COST, replayCommand, simulations } from '../test/simulation/simulations.js';
import { VIOLATIONS } from '../test/simulation/system/oracle.js';
import { simulateAudits } from './simulate-audits.js';

/** The share of `--runs` that scans get. The others are first loads through the whole system. */
const SHARE_OF_SCANS = 1 / 6;
/** With fewer runs of each behaviour, the mean cost is too uncertain to be held to its limit. */
const LEAST_RUNS_FOR_COST = 20;

const { values } = parseArgs({
  options: {
    runs: { type: 'string', default: '30000' },
    lives: { type: 'string', default: '2000' },
    audits: { type: 'string', default: '400' },
    behaviour: { type: 'string', default: '' },
    first: { type: 'string', default: '1' },
    seed: { type: 'string' },
    jobs: { type: 'string', default: String(availableParallelism()) },
    // Which of the jobs a child process is.
    job: { type: 'string' },
  },
});

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

function wholeNumber(name: Exclude<keyof typeof values, 'behaviour'>, least = 0): number {
  const number = Number(values[name]);
  return Number.isInteger(number) && number >= least ? number : refuse(`--${name} takes a whole number from ${least}.`);
}

const named = simulations.filter(({ name }) => name === values.behaviour);
const chosen = named.length > 0 ? named : simulations.filter(({ name }) => name.includes(values.behaviour));
if (chosen.length === 0) refuse(`No behaviour has "${values.behaviour}" in its name.`);
const [runs, lives, first] = [wholeNumber('runs'), wholeNumber('lives'), wholeNumber('first')];
const jobs = wholeNumber('jobs', 1);

/** A behaviour gets as many seeds as it would if none were left out. */
function seedsOf({ level }: Simulation): number[] {
  const total = { scan: runs * SHARE_OF_SCANS, 'first load': runs * (1 - SHARE_OF_SCANS), life: lives }[level];
  return range(first, first + Math.ceil(total / simulations.filter((each) => each.level === level).length));
}

/** The results of each chosen behaviour, for one job's seeds. */
async function playShare(job: number): Promise<Result[][]> {
  const all: Result[][] = [];
  for (const simulation of chosen) {
    const results: Result[] = [];
    for (const seed of seedsOf(simulation)) if (seed % jobs === job) results.push(await simulation.play(seed));
    all.push(results);
  }
  return all;
}

const inChildProcess = (job: number) =>
  new Promise<Result[][]>((resolve, reject) => {
    fork(fileURLToPath(import.meta.url), [...process.argv.slice(2), '--job', String(job)])
      .on('message', (results) => resolve(results as Result[][]))
      .on('close', (code) => reject(new Error(`Job ${job} ended with exit ${code}`)));
  });

const COLUMNS = ['runs', 'requests', 'mean cost', 'worst', ...VIOLATIONS];
const NAME_WIDTH = max(chosen, ({ name }) => name.length) ?? 0;

function printRow(name: string, cells: readonly (string | number | undefined)[]): void {
  const padded = COLUMNS.map((title, column) => String(cells[column] ?? '').padStart(title.length + 2));
  console.log(name.padEnd(NAME_WIDTH) + padded.join(''));
}

async function tabulate(): Promise<boolean> {
  const shares = await Promise.all([...range(1, jobs).map(inChildProcess), playShare(0)]);
  const played = chosen
    .map((simulation, index) => ({ simulation, results: shares.flatMap((share) => share[index] ?? []) }))
    .filter(({ results }) => results.length > 0);
  const meanCost = (results: readonly Result[]) => mean(results, ({ cost }) => cost);

  printRow('', COLUMNS);
  for (const { simulation, results } of played) {
    printRow(simulation.name, [
      results.length,
      mean(results, ({ requests }) => requests)?.toFixed(0),
      meanCost(results)?.toFixed(2),
      max(results, ({ cost }) => cost)?.toFixed(1),
      ...VIOLATIONS.map((kind) => results.filter(({ violation }) => violation?.kind === kind).length || '.'),
    ]);
  }

  let failed = 0;
  for (const { simulation, results } of played) {
    const failures = failuresOf(simulation, results).sort((a, b) => a.requests - b.requests);
    failed += failures.length;
    for (const kind of VIOLATIONS) {
      const shortest = failures.find(({ violation }) => violation?.kind === kind);
      if (shortest) console.log(`\n${replayCommand(simulation, shortest)}\n  ${kind}: ${shortest.violation?.message}`);
    }
  }
  const count = (isLife: boolean) =>
    sum(played, ({ simulation, results }) => ((simulation.level === 'life') === isLife ? results.length : 0));
  console.log(`\n${count(false)} runs and ${count(true)} lives, of which ${failed} failed.`);

  const limited = played.filter(
    ({ simulation, results }) => simulation.isLimited && results.length >= LEAST_RUNS_FOR_COST,
  );
  if (limited.length < simulations.filter(({ isLimited }) => isLimited).length) return failed === 0;
  const cost = mean(limited, ({ results }) => meanCost(results)) as number;
  console.log(`Limited sources take ${cost.toFixed(3)} times the fewest requests, and may take ${MOST_MEAN_COST}.`);
  return failed === 0 && cost <= MOST_MEAN_COST;
}

async function replay(seed: number): Promise<boolean> {
  if (chosen.length > 1) refuse(`--seed needs one --behaviour:\n${chosen.map(({ name }) => name).join('\n')}`);
  const { violation, requests } = await (chosen[0] as Simulation).play(seed, console.log);
  console.log(`\n${requests} requests. ${violation ? `${violation.kind}: ${violation.message}` : 'Nothing is wrong.'}`);
  return violation === null;
}

/** Audits are played only with all behaviours. */
async function playAll(): Promise<boolean> {
  const isRight = await tabulate();
  const seeds = values.behaviour === '' ? range(first, first + wholeNumber('audits')) : [];
  return (seeds.length === 0 || (await simulateAudits(seeds))) && isRight;
}

if (values.job !== undefined) process.send?.(await playShare(wholeNumber('job')));
else process.exitCode = (await (values.seed === undefined ? playAll() : replay(wholeNumber('seed')))) ? 0 : 1;
