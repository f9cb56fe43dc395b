// npm run simulate [-- --runs N] [--behaviour NAME] [--seed N]. With --seed, it replays that run and prints every request.
import { parseArgs } from 'node:util';
import { behaviours, limited } from '../test/simulation/behaviours.js';
import { play } from '../test/simulation/play.js';

const { values } = parseArgs({
  options: {
    runs: { type: 'string', default: '10000' },
    behaviour: { type: 'string' },
    seed: { type: 'string' },
    first: { type: 'string', default: '1' },
  },
});
const names = Object.keys(behaviours).filter((name) => !values.behaviour || name.includes(values.behaviour));
const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
const spell = ({ start, end }) => `${start}+${end - start}`;

function replay(name, seed) {
  const { lost, ...result } = play(name, seed, (id, request, answer, verdicts) => {
    const said = verdicts.map(
      (verdict) =>
        `#${verdict.answer} ${verdict.findings[0].outcome} ${verdict.findings.map(({ span }) => spell(span))}`,
    );
    console.log(
      `#${id} ${request.purpose} ${spell(request.span)}: ${answer.rows?.length ?? 'fails'}   ${said.join('; ')}`,
    );
  });
  console.log(JSON.stringify({ ...result, lost: lost.length, firstLost: lost[0]?.unit }));
}

function tabulate() {
  const each = Math.ceil(Number(values.runs) / names.length);
  const costs = new Map();
  console.log(`${each} runs of each behaviour. Cost is requests over the fewest possible.\n`);
  console.log(`${'behaviour'.padEnd(22)}  mean  worst  needless gaps  endless  silent losses`);
  for (const name of names) {
    const runs = Array.from({ length: each }, (_, index) => Number(values.first) + index).map((seed) => ({
      seed,
      ...play(name, seed),
    }));
    const [gaps, endless, losses] = [(run) => run.needlessGap, (run) => run.endless, (run) => run.lost.length > 0].map(
      (test) => runs.filter(test),
    );
    const worst = runs.reduce((a, b) => (b.cost > a.cost ? b : a));
    costs.set(name, mean(runs.map(({ cost }) => cost)));
    const columns = [
      [costs.get(name).toFixed(2), 6],
      [worst.cost.toFixed(1), 7],
      [gaps.length, 15],
      [endless.length, 9],
      [losses.length, 15],
    ];
    console.log(name.padEnd(22) + columns.map(([value, width]) => String(value).padStart(width)).join(''));
    for (const { seed } of [...endless, ...losses].slice(0, 4))
      console.log(`  npm run simulate -- --behaviour "${name}" --seed ${seed}`);
    // A cap that wanders is outside what the evidence can rule out, so its losses are reported and do not fail the run.
    if (endless.length > 0 || (losses.length > 0 && name !== 'cap that wanders')) process.exitCode = 1;
  }
  const counted = names.filter((name) => name in limited);
  if (counted.length > 0)
    console.log(
      `\nMean over ${counted.length} limited sources: ${mean(counted.map((name) => costs.get(name))).toFixed(3)}`,
    );
}

if (values.seed) replay(names[0], Number(values.seed));
else tabulate();
