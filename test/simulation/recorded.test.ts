// Holds the requests and verdicts of simulated runs fixed while the planner and the judge are reorganised.
import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { behaviours } from './behaviours.js';
import { play } from './play.js';

function recordingOf(behaviour, seed) {
  const hash = createHash('sha256');
  const { requests } = play(behaviour, seed, (id, { purpose, span }, _answer, verdicts) => {
    const findings = verdicts.flatMap(({ answer, findings }) =>
      findings.map(({ span, outcome }) => [answer, span, outcome]),
    );
    hash.update(JSON.stringify([id, purpose, span, findings]));
  });
  return `${behaviour} ${seed}: ${requests} requests, ${hash.digest('hex').slice(0, 16)}\n`;
}

test('simulated runs send the recorded requests and reach the recorded verdicts', async () => {
  const seeds = Array.from({ length: 14 }, (_, index) => index + 1);
  const lines = Object.keys(behaviours).flatMap((name) => seeds.map((seed) => recordingOf(name, seed)));
  await expect(lines.join('')).toMatchFileSnapshot('recorded.txt');
});
