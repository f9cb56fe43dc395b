// The part of `npm run simulate` that holds the bound of `verify --sample` against planted differences.
import { sum } from 'd3-array';
import { type AuditRun, LEAST_SHARE_HOLDING, playAudit } from '../test/simulation/audits.js';

/** Prints one line, and says whether the audits were right. */
export async function simulateAudits(seeds: readonly number[]): Promise<boolean> {
  const runs: AuditRun[] = [];
  for (const seed of seeds) runs.push(await playAudit(seed));
  const holding = runs.filter(({ holds }) => holds).length;
  const wrong = sum(runs, ({ wrongDays }) => wrongDays);
  console.log(`The audit's bound holds in ${holding} of ${runs.length} runs, and ${wrong} days were judged wrongly.`);
  return holding >= LEAST_SHARE_HOLDING * runs.length && wrong === 0;
}
