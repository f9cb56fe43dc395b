import type { SourceConfig } from '../../config/dataset.js';
import { DAY } from '../../core/duration.js';
import { createGrid, toUnits } from '../../core/grid.js';
import type { LedgerEntry } from '../../core/ledger.js';
import { hull, sameSpan, widthOf } from '../../core/span.js';
import { countOutcomes, type WindowEntry, windowsOf } from '../../coverage/count-windows.js';
import type { Db } from '../../store/db/database.js';
import { entriesOfRecentRuns } from '../../store/queries/run-windows.js';
import { type RunTally, recentRuns, recordsBetween, recordsBySource } from '../../store/queries/status.js';
import type { DatasetContext } from '../../sync/context.js';
import type { Summary } from '../../sync/summary.js';
import { listGaps } from '../gaps/gaps.js';
import { measureLag } from '../lag/lag.js';
import { stretchesOf } from './coverage.js';
import {
  type PlottedAnswer,
  type ReportData,
  type RunStatus,
  type SourceStatus,
  type Status,
  stretchesIn,
} from './status.js';

const RECENT_RUNS = 10;
const MOST_BARS = 400;

const iso = (instant: number) => new Date(instant).toISOString();

async function ledgerOf({ store }: DatasetContext, source: SourceConfig): Promise<LedgerEntry[]> {
  const ledgers: LedgerEntry[][] = [];
  for (const { label } of source.partitions)
    ledgers.push(await store.ledger({ source: source.name, partition: label }));
  return ledgers.flat();
}

async function sourceStatus(
  context: DatasetContext,
  source: SourceConfig,
  listed: Summary,
  records: number,
): Promise<SourceStatus> {
  const { learned } = await context.store.sourceState(source);
  const complete = (await ledgerOf(context, source)).filter(({ outcome }) => outcome === 'complete');
  const own = (gaps: Summary['gaps']) => gaps.filter((gap) => gap.source === source.name);
  const now = context.clock.now();
  const covered = complete.flatMap(({ span }) => (span ? { start: span.start, end: Math.min(span.end, now) } : []));
  const stretches = stretchesOf(
    covered.filter(({ start }) => Number.isFinite(start)),
    own(listed.gaps),
    own(listed.accepted),
  );
  const caps = [learned.rowCap, source.window.row_cap].filter((cap) => cap !== undefined);
  const latest = complete.reduce((most, { askedAt }) => Math.max(most, askedAt), -Infinity);
  return {
    name: source.name,
    kind: source.kind,
    records,
    row_cap: caps.length > 0 ? Math.min(...caps) : null,
    byte_cap: learned.byteCap ?? null,
    keeps: learned.keeps ?? null,
    max_span_days: learned.maxSpan ? Number((learned.maxSpan / DAY).toFixed(2)) : null,
    last_complete_at: complete.length > 0 ? iso(latest) : null,
    coverage: stretches.map(({ start, end, state }) => ({ start: iso(start), end: iso(end), outcome: state })),
  };
}

function runStatus(
  { startedAt, askedStart, askedEnd, ...run }: RunTally,
  streams: readonly WindowEntry[][],
): RunStatus {
  return {
    started_at: iso(startedAt),
    start: askedStart === null ? null : iso(askedStart),
    end: iso(askedEnd),
    windows: countOutcomes(streams.flatMap(windowsOf)),
    records: { new: run.new, amended: run.amended, withdrawn: run.withdrawn },
  };
}

/** Reads the status from the ledger and the database. `db` is null where there is no database yet. */
export async function gatherStatus(context: DatasetContext, db: Db | null): Promise<Status> {
  const { dataset, clock } = context;
  const listed = await listGaps(context, {});
  const counts = db ? await recordsBySource(db, dataset.name) : new Map<string, number>();
  const runs = db ? await recentRuns(db, dataset.name, RECENT_RUNS) : [];
  const entries = db ? await entriesOfRecentRuns(db, dataset.name, RECENT_RUNS) : [];
  const sources: SourceStatus[] = [];
  for (const source of dataset.sources)
    sources.push(await sourceStatus(context, source, listed, counts.get(source.name) ?? 0));
  return {
    dataset: dataset.name,
    timezone: dataset.timezone,
    as_of: iso(clock.now()),
    complete: listed.complete,
    range: listed.range,
    records: [...counts.values()].reduce((sum, count) => sum + count, 0),
    sources,
    gaps: listed.gaps,
    accepted: listed.accepted,
    advice: listed.advice,
    repair: listed.repair,
    runs: runs.map((run, index) => runStatus(run, entries[index] ?? [])),
  };
}

async function volumeOf(status: Status, db: Db | null): Promise<ReportData['volume']> {
  const span = hull(status.sources.flatMap(stretchesIn));
  if (!span || !db) return { unit: 'day', buckets: [] };
  const unitsOf = (unit: ReportData['volume']['unit']) => toUnits(createGrid(unit, status.timezone), span);
  const unit = (['day', 'month'] as const).find((each) => widthOf(unitsOf(each)) <= MOST_BARS) ?? 'year';
  const grid = createGrid(unit, status.timezone);
  const { start, end } = unitsOf(unit);
  const edges = Array.from({ length: end - start + 1 }, (_, offset) => grid.startOf(start + offset));
  const counts = await recordsBetween(db, status.dataset, edges);
  const buckets = counts.map((records, offset) => ({
    start: grid.startOf(start + offset),
    end: grid.startOf(start + offset + 1),
    records,
  }));
  return { unit, buckets };
}

function answerSizes(ledger: readonly LedgerEntry[]): PlottedAnswer[] {
  const sizes = new Map<number, PlottedAnswer>();
  for (const { answer, asked, span, rows, outcome } of ledger) {
    if (!asked || !span || !Number.isFinite(widthOf(asked))) continue;
    if (outcome !== 'complete' && outcome !== 'truncated' && (outcome !== 'split' || rows === 0)) continue;
    sizes.set(answer, { days: widthOf(asked) / DAY, rows, whole: outcome === 'complete' && sameSpan(asked, span) });
  }
  return [...sizes.values()];
}

export async function gatherReport(context: DatasetContext, db: Db | null, status: Status): Promise<ReportData> {
  const answers = new Map<string, PlottedAnswer[]>();
  for (const source of context.dataset.sources) {
    if (source.hasWindows) answers.set(source.name, answerSizes(await ledgerOf(context, source)));
  }
  return { status, answers, volume: await volumeOf(status, db), lag: await measureLag(context) };
}
