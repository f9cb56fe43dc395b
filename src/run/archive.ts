import { toTime } from '../model/grid.js';
import { hull, intersect, type Span, subtract, union } from '../model/span.js';
import { finalSpans, spansOf } from '../plan/coverage.js';
import { furtherBack, windowToAudit } from '../plan/lookback.js';
import { type Assignment, lookbackOf } from './assignment.js';
import type { Running } from './running.js';
import { labelOf, type Stream, streamsOf } from './stream.js';
import { type Background, hintsNear, Walker } from './walker.js';

/** Covers what each partition of one archive is assigned. One that fails stops no other. */
export async function runArchive(run: Running, assignments: readonly Assignment[], onEach: () => void): Promise<void> {
  const withoutRows: Walker[] = [];
  for (const assignment of assignments) {
    const { stream, ledger, wanted, followsLateness } = assignment;
    if (wanted.length > 0) {
      const audit =
        followsLateness && windowToAudit(ledger, { start: followsLateness.start, end: (wanted.at(-1) as Span).start });
      const walker = await Walker.start(run, stream, audit ? [audit, ...wanted] : wanted, {
        coveredBefore: spansOf(ledger, 'complete'),
      });
      await walker.drive();
      if (walker.walk.lacksRows) withoutRows.push(walker);
      else {
        await walker.finish();
        if (followsLateness) await followLateness(walker, ledger, followsLateness);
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
  background: Background,
): Promise<Walker> {
  const walker = await Walker.start(run, stream, spans, background);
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
  { run, stream, walk, late, background }: Walker,
  ledger: Assignment['ledger'],
  range: Span,
): Promise<void> {
  const { coveredBefore } = background;
  const found = [...late];
  let asked = walk.docket.targets.map((units) => toTime(stream.grid, units));
  while (found.length > 0 && !run.leftAlone.has(labelOf(stream))) {
    const further = furtherBack(asked.at(-1) as Span, found, run.now) ?? [];
    const provisional = subtract(coveredBefore, finalSpans(ledger, await lookbackOf(run.store, stream.source)));
    const reach = [further, provisional].flat();
    const spans = subtract(intersect(intersect(reach, [range]), coveredBefore), asked);
    if (spans.length === 0) return;
    run.emit({
      type: 'log',
      level: 'info',
      message: `${labelOf(stream)}: ${found.length} records came late, so it looks further back`,
    });
    for (const time of (await walkSpans(run, stream, spans, background)).late) found.push(time);
    asked = union([...asked, ...reach]);
  }
}
