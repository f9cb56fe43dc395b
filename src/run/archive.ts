import { hull, intersect, type Span, subtract } from '../model/span.js';
import { finalSpans, spansOf } from '../plan/coverage.js';
import { furtherBack, windowToAudit } from '../plan/lookback.js';
import { type Assignment, lookbackOf } from './assignment.js';
import type { Running } from './running.js';
import { labelOf, type Stream, streamsOf } from './stream.js';
import { hintsNear, Walker } from './walker.js';

/** Covers what each partition of one archive is assigned. One that fails stops no other. */
export async function runArchive(run: Running, assignments: readonly Assignment[], onEach: () => void): Promise<void> {
  const withoutRows: Walker[] = [];
  for (const assignment of assignments) {
    const { stream, ledger, wanted, followsLateness } = assignment;
    if (wanted.length > 0) {
      const audit =
        followsLateness && windowToAudit(ledger, { start: followsLateness.start, end: (wanted.at(-1) as Span).start });
      const walker = await Walker.start(run, stream, audit ? [audit, ...wanted] : wanted, spansOf(ledger, 'complete'));
      await walker.drive();
      if (walker.walk.lacksRows) withoutRows.push(walker);
      else {
        await walker.finish();
        if (followsLateness) await followLateness(run, assignment, followsLateness, walker.late);
      }
    }
    onEach();
  }
  for (const walker of withoutRows) await finishWithWitness(walker);
}

/** Covers some spans of one stream, start to finish. */
export async function walkSpans(
  run: Running,
  stream: Stream,
  spans: readonly Span[],
  coveredBefore: readonly Span[],
): Promise<Walker> {
  const walker = await Walker.start(run, stream, spans, coveredBefore);
  await walker.drive();
  await finishWithWitness(walker);
  return walker;
}

/** A partition may simply have no records. Another partition's rows then show that the source is not blank. */
async function finishWithWitness(walker: Walker): Promise<void> {
  const { run, stream, walk } = walker;
  const siblings = streamsOf(stream.source).filter(
    (other) => other.partition !== stream.partition && !run.leftAlone.has(labelOf(other)),
  );
  for (const sibling of walk.lacksRows ? siblings : []) {
    const hints = await hintsNear(run, sibling, stream.grid.startOf((hull(walk.docket.targets) as Span).start));
    if (hints.length === 0) continue;
    walk.planner.hints = hints;
    await walker.drive(sibling);
    break;
  }
  await walker.finish();
}

/** A short lookback cannot see what it misses, so it reaches further back for as long as it finds late records. */
async function followLateness(
  run: Running,
  { stream, ledger, wanted }: Assignment,
  range: Span,
  firstLate: readonly number[],
): Promise<void> {
  const coveredBefore = spansOf(ledger, 'complete');
  let asked = wanted.at(-1) as Span;
  for (let late = firstLate; late.length > 0 && !run.leftAlone.has(labelOf(stream)); ) {
    const further = furtherBack(asked, late, run.now);
    const provisional = subtract(coveredBefore, finalSpans(ledger, await lookbackOf(run.store, stream.source)));
    const reach = {
      start: Math.min(further?.start ?? asked.start, provisional.at(-1)?.start ?? asked.start),
      end: asked.start,
    };
    const spans = intersect(intersect([reach], [range]), coveredBefore);
    if (spans.length === 0) return;
    run.emit({
      type: 'log',
      level: 'info',
      message: `${labelOf(stream)}: found ${late.length} late records, so it looks further back`,
    });
    asked = { start: reach.start, end: asked.end };
    const found = (await walkSpans(run, stream, spans, coveredBefore)).late;
    // Any record in the new stretch is a reason to go on.
    late = found.length > 0 ? [...found, reach.start] : [];
  }
}
