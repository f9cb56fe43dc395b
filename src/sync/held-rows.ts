// What a run records and reports of the stored rows that its sources no longer serve, and that are kept.

import { rollups, sum } from 'd3-array';
import type { Warning } from '../core/events.js';
import { dayOf } from '../core/grid.js';
import { keptFromOf } from '../core/ledger.js';
import { describeSpan } from '../core/period.js';
import type { Span } from '../core/span.js';
import { hull } from '../core/span.js';
import { hasUnjudgedAnswers, verdictsUnderRetention } from '../coverage/retention.js';
import type { HeldRows, Retention } from '../history/open-key-scan.js';
import { MOST_UNCHECKED_WITHDRAWALS } from '../history/open-key-scan.js';
import type { RunContext } from './context.js';
import type { StreamPlan } from './strategies/strategy.js';
import { labelOf } from './stream.js';
import { gapOf } from './summarize.js';
import type { Gap } from './summary.js';

const count = (rows: number) => `${rows.toLocaleString('en-US')} stored record${rows === 1 ? '' : 's'}`;

/** Writes to each stream's ledger how far back its source keeps records, or that it keeps them after all. */
export async function recordRetentions(
  run: RunContext,
  plans: readonly StreamPlan[],
  retentions: readonly Retention[],
): Promise<void> {
  const byStream = new Map(retentions.map((each) => [labelOf({ name: each.stream }), each]));
  for (const plan of plans) {
    const retention = byStream.get(labelOf(plan.stream));
    if (retention) await recordRetention(run, plan, retention);
    else if (keptFromOf(plan.ledger) > -Infinity) await endRetention(run, plan);
  }
}

async function recordRetention(run: RunContext, { stream, ledger: before }: StreamPlan, { span, since }: Retention) {
  const { store } = run;
  const keptFrom = span.end;
  const folded = await store.ledger(stream.name);
  if (keptFrom === keptFromOf(before) && !hasUnjudgedAnswers(folded, keptFrom, since)) return;
  // As a rule only this run's answers are to be judged, and the folded ledger is enough for that.
  const verdicts =
    since < run.id && hasUnjudgedAnswers(before, keptFrom, since)
      ? verdictsUnderRetention(await store.wholeLedger(stream.name), keptFrom, since)
      : verdictsUnderRetention([...before, ...folded.filter((entry) => entry.run === run.id)], keptFrom, run.id);
  await store.recordVerdicts(verdicts);
  const writer = await store.beginAnswer({ stream: stream.name, run: run.id, coveredBefore: [] });
  const evidence = 'the source no longer serves its older records, which are kept';
  await writer.finish({ span, served: 0, finding: { outcome: 'expired', evidence } });
}

/** The fold lacks the earlier `expired` entries, and all must be taken back. */
async function endRetention({ store }: RunContext, { stream }: StreamPlan): Promise<void> {
  const recorded = (await store.wholeLedger(stream.name)).filter(({ outcome }) => outcome === 'expired');
  const finding = { outcome: 'check', evidence: 'the source serves older records again' } as const;
  await store.recordVerdicts(recorded.map(({ answer, span }) => ({ answer, findings: [{ span, ...finding }] })));
}

export function heldRowWarnings(held: readonly HeldRows[], zone: string): Warning[] {
  const mass = rollups(
    held.filter(({ hold }) => hold === 'mass'),
    (some) => sum(some, ({ rows }) => rows),
    ({ stream }) => stream.source,
  );
  const warnings: Warning[] = mass.map(([source, rows]) => ({
    code: 'mass_withdrawal',
    message: `${source} no longer serves ${count(rows)}, more than a fifth of those asked for again. They are kept. If they really are withdrawn, run the same command with --allow-withdrawals.`,
  }));
  for (const { stream, hold, rows, newlyAbsent, spans } of held) {
    const all = hull(spans.filter((span) => span !== null));
    const label = labelOf({ name: stream });
    if (hold === 'expired' && newlyAbsent > 0) {
      const message = `${label}: the source no longer serves its oldest records, up to ${dayOf((all as Span).end - 1, zone)}. They are kept, and updates ask no further back`;
      warnings.push({ code: 'retention', message });
    } else if (hold === 'blank' || hold === 'lagging') {
      const cause =
        hold === 'blank' ? 'nothing at all is served there' : 'nothing as new is served, as from a replica that lags';
      const message = `${label}: the source lacks ${count(rows)} of ${describeSpan(all, zone)}, but ${cause}. The dataset keeps them, and later runs ask again`;
      warnings.push({ code: 'rows_held', message });
    }
  }
  return warnings;
}

/** While many rows are held for a fault that may pass, new rows may be missing there too, so that time is not confirmed. */
export function unconfirmedByHolds(held: readonly HeldRows[]): Gap[] {
  return held
    .filter(
      ({ hold, recentlyAbsent }) =>
        (hold === 'blank' || hold === 'lagging') && recentlyAbsent > MOST_UNCHECKED_WITHDRAWALS,
    )
    .flatMap(({ stream, spans }) =>
      spans.map((span) =>
        gapOf(
          { name: stream },
          { span, outcome: 'failed', reason: 'the source serves none of the records that are stored for it' },
        ),
      ),
    );
}
