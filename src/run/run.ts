import { createHttpClients } from '../http/clients.js';
import { DAY, formatDuration } from '../model/duration.js';
import { UsageError } from '../model/errors.js';
import type { ProgressEvent } from '../model/events.js';
import { dayOf, tile } from '../model/grid.js';
import type { Span } from '../model/span.js';
import { runArchive } from './archive.js';
import { type Brief, briefFor, type Mission } from './assignment.js';
import { runCatalogueAndCount } from './catalogue.js';
import { runFeed } from './feed.js';
import { recallHabits, rememberHabits } from './habits.js';
import type { RunOptions } from './options.js';
import type { Running } from './running.js';
import type { Session } from './session.js';
import { settleRun } from './settle.js';
import { widestWindow } from './stream.js';
import { isoOf, reviewLedger } from './summarize.js';
import type { Plan, Summary } from './summary.js';
import { Tally } from './tally.js';

/** Fetches the gaps and the provisional spans of a range. Without `from`, it is an update. */
export const runDataset = (session: Session, options: RunOptions): Promise<Summary> => execute(session, options, 'run');

export const repairGaps = (session: Session, options: RunOptions): Promise<Summary> =>
  execute(session, options, 'gaps');

/** Asks again for just these spans, as far as any run has asked for them. */
export const refetchSpans = (session: Session, spans: readonly Span[], source?: string): Promise<Summary> =>
  execute(session, { source }, spans);

/** The windows that a run would begin with. */
export async function planRun(session: Session, options: RunOptions): Promise<Plan> {
  const now = session.clock.now();
  const windows: Plan['windows'][number][] = [];
  for (const { stream, wanted } of (await briefFor(session, options, 'run', now)).assignments) {
    const { source, grid, name } = stream;
    const add = ({ start, end }: Span) => {
      const isDated = Number.isFinite(start);
      windows.push({ ...name, start: isDated ? isoOf(start) : null, end: isDated ? isoOf(Math.min(end, now)) : null });
    };
    const width = widestWindow(source, (await session.store.sourceState(source)).learned.maxSpan);
    for (const span of wanted) (source.kind === 'archive' ? tile(grid, span, width) : [span]).forEach(add);
  }
  return { dataset: session.dataset.name, windows };
}

async function execute(session: Session, options: RunOptions, mission: Mission): Promise<Summary> {
  const { store, dataset } = session;
  const now = session.clock.now();
  const brief = await briefFor(session, options, mission, now);
  const { range, sources, assignments } = brief;
  await store.prepare();
  for (const source of brief.changed) await store.adoptQuery(source, options.keepCoverage ?? false);

  const tally = new Tally(session.emit, (await store.runs()).length === 0);
  const emit = (event: ProgressEvent) => (event.type === 'warning' ? tally.warnOfAnswer(event) : session.emit(event));
  // Ends the requests under way when one of them throws.
  const stop = new AbortController();
  const signal = AbortSignal.any([session.signal, stop.signal]);
  const clients = createHttpClients({ ...session, emit, signal, pacer: session.dispatcher?.pacer });
  const requests = () => clients.requests() + (session.dispatcher?.requests() ?? 0);
  try {
    for (const source of sources) clients.clientFor(source);
    const id = await store.startRun(Number.isFinite(range.start) ? range.start : null, Math.min(range.end, now));
    let streamsDone = 0;
    const progress = (share: number) =>
      emit({
        type: 'progress',
        done: Math.min(1, (streamsDone + share) / assignments.length),
        requests: requests(),
        rows: tally.rowsSeen,
      });
    const run: Running = {
      ...session,
      emit,
      signal,
      id,
      now,
      clients,
      tally,
      fitting: new Set(),
      leftAlone: new Set(),
      habits: await recallHabits(store, sources),
      progress,
    };
    const isDeep = mission !== 'run' || options.from !== undefined;
    await askSources(run, brief, isDeep, () => {
      streamsDone++;
      progress(0);
    });

    const streams = assignments.map(({ stream }) => stream);
    const settleOptions = {
      run: id,
      allowWithdrawals: options.allowWithdrawals ?? false,
      sources: sources.map(({ name }) => name),
    };
    // Counted first: settling looks at rows that the run did not set out to ask for.
    const unchanged = tally.countUnchanged();
    const settled = await settleRun(run, streams, settleOptions);
    await rememberHabits(run, sources);
    if (settled.misfits.length > 0) throw new UsageError(settled.misfits.join('\n'));
    for (const warning of settled.warnings) tally.warn(warning);
    const isStale = mission === 'run' && range.end >= now && (await warnOfStaleSources(run, brief));
    const { repair, ...reviewed } = await reviewLedger(session, {
      streams,
      range,
      now,
      run: id,
      questions: settled.open,
    });
    const isHeldBack = settled.warnings.some(({ code }) => code === 'mass_withdrawal');
    return {
      dataset: dataset.name,
      complete: repair.length === 0 && !isHeldBack && !isStale,
      requests: requests(),
      ...reviewed,
      records: { ...settled.records, unchanged },
      sources: sources.map(({ name }) => ({ name, total: tally.totals.get(name) ?? null })),
      warnings: tally.warnings,
      repair: isHeldBack ? [...repair, 'backfill gaps --allow-withdrawals'] : repair,
    };
  } finally {
    stop.abort();
    await clients.close();
  }
}

/** In the order of their rank, so that a later source fills in only what the earlier ones lack. */
async function askSources(
  run: Running,
  { sources, assignments }: Brief,
  isDeep: boolean,
  onEach: () => void,
): Promise<void> {
  for (const source of sources) {
    const own = assignments.filter(({ stream }) => stream.source === source);
    if (source.kind === 'archive') await runArchive(run, own, onEach);
    else if (source.kind === 'feed') await runFeed(run, own, isDeep, onEach);
    else
      await runCatalogueAndCount(
        run,
        own.flatMap(({ stream, wanted }) => (wanted.length > 0 ? [stream] : [])),
        onEach,
      );
  }
}

async function warnOfStaleSources({ store, dataset, tally, now }: Running, { sources }: Brief): Promise<boolean> {
  let isAnyStale = false;
  for (const source of sources) {
    if (source.stale_after === undefined || source.lifetime.end < now) continue;
    const newest = await store.newestTime(source);
    // A date stands for its whole day.
    const isDate = dataset.fields.find(({ name }) => name === source.time)?.type === 'date';
    if (newest !== null && now - newest <= source.stale_after + (isDate ? DAY : 0)) continue;
    const age = newest === null ? 'it has no record' : `its newest record is of ${dayOf(newest, dataset.timezone)}`;
    tally.warn({
      code: 'stale_source',
      message: `${source.name}: ${age}, and stale_after is ${formatDuration(source.stale_after)}. It may have moved or stopped`,
    });
    isAnyStale = true;
  }
  return isAnyStale;
}
