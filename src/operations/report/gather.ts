import { sum } from 'd3-array';
import { parseDuration } from '../../core/duration.js';
import { UsageError } from '../../core/errors.js';
import { createGrid, toUnits } from '../../core/grid.js';
import { isoOf, isoOrNull } from '../../core/iso.js';
import { hull, widthOf } from '../../core/span.js';
import { countOutcomes, type WindowEntry, windowsOf } from '../../coverage/count-windows.js';
import type { Database, Db } from '../../store/db/database.js';
import { runUnderWay } from '../../store/ledger/lease.js';
import { lastCompleteUpdate } from '../../store/ledger/runs.js';
import { entriesOfRecentRuns } from '../../store/queries/run-windows.js';
import {
  answerSizes,
  evidenceCounts,
  type RunTally,
  reachOfUnendedRuns,
  recentRuns,
  recordedWarnings,
  recordsBetween,
  recordsBySource,
  type Scope,
} from '../../store/queries/status.js';
import type { DatasetContext } from '../../sync/context.js';
import type { PartitionOptions } from '../../sync/options.js';
import { selectStreams } from '../../sync/select-streams.js';
import { countUnmatched } from '../../sync/unmatched.js';
import { listGaps } from '../gaps/gaps.js';
import { measureLag } from '../lag/lag.js';
import { sourceStatus } from './source-status.js';
import { type ReportData, type RunStatus, type SourceStatus, type Status, stretchesIn } from './status.js';

const RECENT_RUNS = 10;
const MOST_BARS = 400;

function select({ dataset }: DatasetContext, partition: readonly string[]) {
  const streams = selectStreams(dataset, { partition });
  const scope: Scope = { name: dataset.name, streams: partition.length > 0 ? streams.map(({ name }) => name) : null };
  return { streams, scope };
}

function maxAgeOf(text: string): number {
  const age = parseDuration(text);
  if (age) return age;
  throw new UsageError(`--max-age ${text}: write a duration above 0, such as 90m, 36h or 7d.`);
}

/** Where no run has recorded a complete update, a dataset without gaps is as fresh as the time that it covers. */
const lastUpdate = async (db: Db, name: string, complete: boolean) =>
  (await lastCompleteUpdate(db, name)) ?? (complete ? reachOfUnendedRuns(db, name) : null);

function runStatus(
  { startedAt, askedStart, askedEnd, ...run }: RunTally,
  streams: readonly WindowEntry[][],
): RunStatus {
  return {
    started_at: isoOf(startedAt),
    start: isoOrNull(askedStart),
    end: isoOf(askedEnd),
    windows: countOutcomes(streams.flatMap(windowsOf)),
    records: { new: run.new, amended: run.amended, withdrawn: run.withdrawn },
  };
}

/** Reads the status from the ledger and the database. `database` is null where there is none yet. */
export async function gatherStatus(
  context: DatasetContext,
  database: Database | null,
  options: PartitionOptions & { readonly maxAge?: string | undefined } = {},
): Promise<Status> {
  const { dataset, store, clock } = context;
  const db = database?.db;
  const maxAge = options.maxAge === undefined ? null : maxAgeOf(options.maxAge);
  const partition = [options.partition ?? []].flat();
  const { streams, scope } = select(context, partition);
  const listed = await listGaps(context, { partition });
  const counts = db ? await recordsBySource(db, scope) : new Map<string, number>();
  const runs = db ? await recentRuns(db, dataset.name, RECENT_RUNS) : [];
  const entries = db ? await entriesOfRecentRuns(db, dataset.name, RECENT_RUNS) : [];
  const updated = db ? await lastUpdate(db, dataset.name, listed.complete) : null;
  const running = database && (await runUnderWay(database, dataset.name));
  const sources: SourceStatus[] = [];
  for (const source of dataset.sources) {
    const own = streams.filter((stream) => stream.source === source);
    if (scope.streams && own.length === 0) continue;
    const records = counts.get(source.name) ?? 0;
    const rowsBetween = async (edges: readonly number[]) => (db ? recordsBetween(db, scope, edges, source.name) : []);
    sources.push(await sourceStatus(context, source, { streams: own, listed, records, rowsBetween }));
  }
  const now = clock.now();
  return {
    dataset: dataset.name,
    timezone: dataset.timezone,
    as_of: isoOf(now),
    partition,
    last_update_at: isoOrNull(updated),
    stale: maxAge !== null && (updated === null || now - updated > maxAge),
    running: running && { started_at: isoOf(running.since) },
    audit: (await store.review.latestAudits()).sample ?? null,
    unmatched: await countUnmatched(context),
    complete: listed.complete,
    range: listed.range,
    records: sum(counts.values()),
    sources,
    gaps: listed.gaps,
    accepted: listed.accepted,
    advice: listed.advice,
    repair: listed.repair,
    runs: runs.map((run, index) => runStatus(run, entries[index] ?? [])),
  };
}

async function volumeOf(status: Status, db: Db | null, scope: Scope): Promise<ReportData['volume']> {
  const span = hull(status.sources.flatMap(stretchesIn));
  if (!span || !db) return { unit: 'day', buckets: [] };
  const unitsOf = (unit: ReportData['volume']['unit']) => toUnits(createGrid(unit, status.timezone), span);
  const unit = (['day', 'month'] as const).find((each) => widthOf(unitsOf(each)) <= MOST_BARS) ?? 'year';
  const grid = createGrid(unit, status.timezone);
  const { start, end } = unitsOf(unit);
  const edges = Array.from({ length: end - start + 1 }, (_, offset) => grid.startOf(start + offset));
  const counts = await recordsBetween(db, scope, edges);
  const buckets = counts.map((records, offset) => ({
    start: grid.startOf(start + offset),
    end: grid.startOf(start + offset + 1),
    records,
  }));
  return { unit, buckets };
}

export async function gatherReport(context: DatasetContext, db: Db | null, status: Status): Promise<ReportData> {
  const { scope } = select(context, status.partition);
  const sizes = db ? await answerSizes(db, scope) : [];
  const warnings = db ? await recordedWarnings(db, scope.name) : [];
  const { sources, redact } = context.dataset;
  const archives = sources.filter(({ hasWindows }) => hasWindows);
  return {
    status,
    answers: new Map(archives.map(({ name }) => [name, sizes.filter(({ source }) => source === name)])),
    volume: await volumeOf(status, db, scope),
    lag: await measureLag(context),
    evidence: db ? await evidenceCounts(db, scope) : new Map(),
    audits: await context.store.review.latestAudits(),
    warnings: warnings.map(({ code, message, at }) => ({ code, message: redact(message), at: isoOf(at) })),
  };
}
