import { collectWindow } from '../collect/collect-window.js';
import { createHttpClients, type HttpClients } from '../http/clients.js';
import { missingCount } from '../judge/answer.js';
import { DAY } from '../model/duration.js';
import { UsageError } from '../model/errors.js';
import type { Failure } from '../model/failure.js';
import { NOMINAL_LENGTH, toTime, toUnits } from '../model/grid.js';
import { parseRange } from '../model/period.js';
import { intersection, type Span, sameSpan, widthOf } from '../model/span.js';
import { lifeOf } from '../plan/coverage.js';
import { probeLimits } from '../plan/probe.js';
import { targetOf } from './fetch-window.js';
import type { GapOptions } from './options.js';
import { profileFrom } from './outline.js';
import type { ProbeResult } from './results.js';
import type { Session } from './session.js';
import { type Stream, sourcesNamed, streamsOf, unitsInDay } from './stream.js';

type Probed = ProbeResult['sources'][number];

/** Finds each archive's row cap and span limit, and remembers them. It stores no record. */
export async function probeSources(session: Session, options: GapOptions): Promise<ProbeResult> {
  const { dataset, clock, store } = session;
  const now = clock.now();
  const archives = sourcesNamed(dataset, options.source).filter(
    ({ kind, filePerUnit }) => kind === 'archive' && !filePerUnit,
  );
  if (archives.length === 0)
    throw new UsageError('Only a source with {from} and {to} in its request can be probed. Try `backfill preview`.');
  if (options.from === undefined)
    throw new UsageError('Name a range that has many records, as in `backfill probe --from 2020 --to 2023`.');
  const range = parseRange(options, dataset.timezone, now);
  await store.prepare();
  const clients = createHttpClients(session);
  try {
    const sources: Probed[] = [];
    for (const source of archives)
      sources.push(
        await probeStream(session, clients, streamsOf(source)[0] as Stream, intersection(range, lifeOf(source, now))),
      );
    return { requests: clients.requests(), sources };
  } finally {
    await clients.close();
  }
}

async function probeStream(
  session: Session,
  clients: HttpClients,
  stream: Stream,
  range: Span | null,
): Promise<Probed> {
  const { source, grid } = stream;
  const unknown = { name: source.name, row_cap: null, byte_cap: null, max_span_days: null };
  if (!range)
    return {
      ...unknown,
      tried: [],
      problem: 'it is not asked for any of this range. See `since`, `until` and `covers`',
    };
  const length = NOMINAL_LENGTH[grid.unit];
  const daysIn = (units: number) => Number(((units * length) / DAY).toFixed(2));
  const tries: { window: Span; rows: number; failure: Failure | null }[] = [];
  const terms = {
    maxWidth: Infinity,
    day: unitsInDay(source),
    declaredCap: null,
    rememberedCap: null,
    filePerUnit: false,
  };

  const { situation, widest } = await probeLimits(toUnits(grid, range), terms, async (window) => {
    if (tries.some(({ failure }) => failure?.kind === 'blocked' || failure?.details.halts)) return null;
    const collected = await collectWindow(targetOf(session, clients, stream), {
      span: toTime(grid, window),
      retryTimeouts: false,
    });
    if (collected.misfit) throw new UsageError(collected.misfit);
    tries.push({ window, rows: collected.rows.length, failure: collected.failure });
    return collected.failure ? null : profileFrom(session.dataset, stream, window, collected);
  });

  const {
    dossier,
    limits: { cap },
  } = situation;
  const tried = tries
    .toSorted((a, b) => widthOf(a.window) - widthOf(b.window))
    .map(({ window, rows, failure }) => {
      const answer = dossier.answers.find(({ span }) => sameSpan(span, window));
      const lacking = answer ? missingCount(answer) : 0;
      const note = failure?.message ?? answer?.saidShort ?? (lacking > 0 ? `lacks ${lacking} known rows` : '');
      return { days: daysIn(widthOf(window)), rows: failure ? null : rows, note };
    });
  const refusal = tries.find(
    ({ failure }) => failure && (failure.kind === 'blocked' || failure.details.halts || dossier.answers.length === 0),
  )?.failure;
  const problem =
    refusal?.message ?? (dossier.era.withRows === 0 ? 'no answer had a record. Probe a range that has many' : null);
  if (problem) return { ...unknown, tried, problem };

  const row_cap = cap && cap.alike !== 'bytes' ? Math.min(...cap.cuts.map(({ rows }) => rows)) : null;
  const byte_cap = cap?.alike === 'bytes' ? dossier.era.bytes : null;
  await session.store.remember(source, {
    ...(row_cap && { rowCap: row_cap }),
    ...(byte_cap && { byteCap: byte_cap }),
    ...(cap && { keeps: cap.keeps }),
    ...(widest && { maxSpan: widest * length }),
  });
  return { ...unknown, row_cap, byte_cap, max_span_days: widest && daysIn(widest), tried, problem };
}
