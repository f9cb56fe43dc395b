// Everything that is simulated, by name, in one form for `npm test` and `npm run simulate`.
import type { Span } from '../../src/core/span.js';
import { behaviours, limited } from './behaviours.js';
import { play as playScan } from './play.js';
import { budgetedLives } from './system/budgeted.js';
import { codeFirstLoads, codeLives } from './system/by-code.js';
import { firstLoads } from './system/first-loads.js';
import { lives } from './system/lives.js';
import { openFirstLoads, openLives } from './system/open-ended.js';
import type { Violation } from './system/oracle.js';
import { partitionLives } from './system/partitions.js';
import { type Behaviour, play } from './system/play.js';

export interface Result {
  readonly seed: number;
  readonly requests: number;
  /** Requests over the fewest possible, where that is known. */
  readonly cost: number | null;
  readonly violation: Pick<Violation, 'kind' | 'message'> | null;
}

type Trace = (line: string) => void;

export interface Simulation {
  readonly name: string;
  readonly level: 'scan' | 'first load' | 'life';
  /** It counts towards the mean cost. */
  readonly isLimited?: boolean;
  /** The share of runs that may lose rows, for a cause that cannot always be detected. */
  readonly lossRate?: number;
  play(seed: number, trace?: Trace): Promise<Result>;
}

/** The mean cost of the limited sources is 1.25, and may be 5% more. */
export const MOST_MEAN_COST = 1.25 * 1.05;

const spell = (span: Span | null) => span && `${span.start}+${span.end - span.start}`;

function scanViolation({ endless, lost, needlessGaps }: ReturnType<typeof playScan>): Result['violation'] {
  if (endless) return { kind: 'endless', message: 'the scan does not end' };
  if (lost.length > 0) return { kind: 'lost', message: `${lost.length} rows, from unit ${lost[0]?.unit}` };
  if (needlessGaps.length === 0) return null;
  return { kind: 'needless gap', message: `${needlessGaps.length} days, from day ${needlessGaps[0]}` };
}

const ofScan = (name: string): Simulation => ({
  name: `scan: ${name}`,
  level: 'scan',
  isLimited: name in limited,
  lossRate: name === 'cap that wanders' ? 0.01 : 0,
  async play(seed, trace) {
    const played = playScan(name, seed, (id, { purpose, span }, answer, verdicts) => {
      if (!trace) return;
      const said = verdicts.flatMap(({ answer, findings }) =>
        findings.map(({ outcome, span }) => `#${answer} ${outcome} ${spell(span)}`),
      );
      trace(`#${id} ${purpose} ${spell(span)}: ${'rows' in answer ? answer.rows.length : 'fails'}  ${said.join('; ')}`);
    });
    trace?.(JSON.stringify({ shape: played.shape, ...played.limits }));
    return { seed, requests: played.requests, cost: played.cost, violation: scanViolation(played) };
  },
});

const ofSystem = (level: Simulation['level'], all: Record<string, Behaviour>): Simulation[] =>
  Object.entries(all).map(([name, behaviour]) => ({
    name,
    level,
    async play(seed, trace) {
      const { life, violation } = await play(behaviour, seed, { trace });
      const { requests } = life;
      return {
        seed,
        requests,
        cost: null,
        violation: violation && { kind: violation.kind, message: violation.message },
      };
    },
  }));

export const simulations: readonly Simulation[] = [
  ...Object.keys(behaviours).map(ofScan),
  ...ofSystem('first load', firstLoads),
  ...ofSystem('life', lives),
  ...ofSystem('first load', openFirstLoads),
  ...ofSystem('life', openLives),
  ...ofSystem('first load', codeFirstLoads),
  ...ofSystem('life', codeLives),
  ...ofSystem('life', partitionLives),
  ...ofSystem('life', budgetedLives),
];

/** The results that fail a simulation: every violation, but for losses within its rate. */
export function failuresOf({ lossRate = 0 }: Simulation, results: readonly Result[]): Result[] {
  const violated = results.filter(({ violation }) => violation);
  const others = violated.filter(({ violation }) => violation?.kind !== 'lost');
  return violated.length - others.length <= lossRate * results.length ? others : violated;
}

export const replayCommand = ({ name }: Simulation, { seed }: Result): string =>
  `npm run simulate -- --behaviour "${name}" --seed ${seed}`;
