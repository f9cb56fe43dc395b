// A `Store` in arrays. Every decision is made by src/history, as in the real one, and stores.test.ts compares the two.
import { group, max, sort } from 'd3-array';
import type { DatasetConfig } from '../../../src/config/dataset.js';
import type { Clock } from '../../../src/core/clock.js';
import type { Finding, Learned } from '../../../src/core/ledger.js';
import { contains, intersection, type Span } from '../../../src/core/span.js';
import { withNamedAnswers } from '../../../src/coverage/fold.js';
import { type FinishedAnswer, rememberOutsideRows } from '../../../src/history/answer.js';
import { compareWithWindow, decideAnswer, type KnownRow } from '../../../src/history/answer-changes.js';
import { CLOCK_TOLERANCE, clockWarning, lastTrueTime, movedStampsStart } from '../../../src/history/clock-check.js';
import { CollisionTally } from '../../../src/history/collisions.js';
import type { RecordCounts } from '../../../src/history/decide.js';
import type { LatenessBucket } from '../../../src/history/lateness.js';
import { completedBy, OpenKeyScan, type SettleOptions } from '../../../src/history/open-key-scan.js';
import { decideKeys } from '../../../src/history/settle.js';
import type { StreamName } from '../../../src/history/streams.js';
import type { Version } from '../../../src/history/version.js';
import { createRowMaker } from '../../../src/records/row-maker.js';
import { GatheringWriter } from '../../../src/store/answer-writer.js';
import { FOLD_AFTER, foldOf, foldRulesOf } from '../../../src/store/ledger/folds.js';
import type { StoredEntry } from '../../../src/store/ledger/read-ledger.js';
import { emptyReview } from '../../../src/store/review.js';
import type { RunRecord, Store } from '../../../src/store/store.js';
import { collisionWarnings } from '../../../src/store/wording.js';
import type { Storage } from './life.js';

type Writable<T> = { -readonly [K in keyof T]: T[K] };
type StoredRow = Writable<Version & KnownRow> & { readonly raw: string };

interface StoredAnswer {
  readonly answer: number;
  readonly run: number;
  readonly stream: number;
  readonly rows: number;
  readonly bytes: number | undefined;
  readonly reach: number | undefined;
  readonly asked: Span | null;
  readonly askedAt: number;
  readonly askedAfter: number;
  readonly storedAt: number;
  findings: readonly Finding[];
}

const STAMPS = ['startedAt', 'askedAfter', 'storedAt', 'seenAt', 'runStartedAt', 'goneAt', 'firstSeen', 'validFrom'];

const liesIn = (span: Span | null, { at }: StoredRow) => !span || (at !== null && contains(span, at));

/** It serves one run at a time, under one config, and its rows have no detail pages. */
export function openMemoryStorage(dataset: DatasetConfig, clock: Clock): Storage {
  const sources = dataset.sources.map((config, rank) => ({
    id: rank + 1,
    name: config.name,
    rank,
    config,
    learned: {} as Learned,
    lateness: [] as LatenessBucket[],
  }));
  const streams = sources
    .flatMap(({ id, config }) => config.partitions.map((partition) => ({ source: id, config, partition })))
    .map(({ source, config, partition }, position) => ({
      id: position + 1,
      source,
      partition: partition.label,
      values: partition.values,
      maker: createRowMaker(dataset, config, partition),
      outsideHashes: new Set<string>(),
    }));
  const index = { sources, streams };
  const rows: StoredRow[] = [];
  const answers: StoredAnswer[] = [];
  const runs: (RunRecord & { readonly counts: RecordCounts })[] = [];
  const settledMisses = new WeakSet<object>();
  let stamp = 0;

  function find<T>(items: readonly T[], test: (item: T) => boolean): T {
    const item = items.find(test);
    if (item === undefined) throw new Error('The store has no such source, stream, run or answer');
    return item;
  }
  const sourceOf = (name: string) => find(sources, (source) => source.name === name);
  const streamOf = (name: StreamName) =>
    find(streams, ({ source, partition }) => source === sourceOf(name.source).id && partition === name.partition);
  const runOf = (run: number) => find(runs, ({ id }) => id === run);
  const nextStamp = () => (stamp = Math.max(clock.now(), stamp + 1));
  const servedBy = (stream: number) => rows.filter((row) => !row.gone && row.streams.includes(stream));
  const timesOf = (served: readonly StoredRow[]) => served.flatMap(({ at }) => at ?? []);
  const ledger = () =>
    answers.flatMap(({ findings, ...answer }) => findings.map((finding) => ({ kinds: [], ...finding, ...answer })));

  /** By stream. */
  const folds = new Map<number, { lastAnswer: number; entries: StoredEntry[] }>();
  const foldedLedger = (): StoredEntry[] => [
    ...[...folds.values()].flatMap(({ entries }) => entries),
    ...ledger().filter(({ stream, answer }) => answer > (folds.get(stream)?.lastAnswer ?? 0)),
  ];

  function foldStreams() {
    for (const [stream, entries] of group(foldedLedger(), ({ stream }) => stream)) {
      const { config, lateness } = find(sources, ({ id }) => id === streams[stream - 1]?.source);
      const foldedTo = folds.get(stream)?.lastAnswer ?? 0;
      if (new Set(entries.map(({ answer }) => answer).filter((answer) => answer > foldedTo)).size < FOLD_AFTER)
        continue;
      const fold = foldOf(entries, config, foldRulesOf(config, lateness), foldedTo);
      if (fold) folds.set(stream, fold);
    }
  }

  function evidenceFor(versions: readonly StoredRow[]) {
    const missedBy = new Set(versions.flatMap(({ misses }) => misses.map(({ answer }) => answer)));
    const unshown = versions.filter(({ gone, state }) => !gone && state !== 'current');
    const brought = new Set(unshown.map(({ answer }) => answers[answer - 1]?.run));
    const named = ledger().filter(({ answer, run }) => missedBy.has(answer) || brought.has(run));
    return withNamedAnswers(foldedLedger(), named);
  }

  function commit(answer: FinishedAnswer) {
    const [source, stream, run] = [sourceOf(answer.stream.source), streamOf(answer.stream), runOf(answer.run)];
    const incoming = { dataset, source: source.config, stream, answer };
    const served = servedBy(stream.id);
    const inWindow = served.filter((row) => liesIn(answer.span, row));
    const hashes = inWindow.map(({ rowHash }) => rowHash).join('');
    const { candidates, lackedHashes } = compareWithWindow(incoming, hashes, stream.outsideHashes);
    const keys = new Set(candidates.map(({ keyHash }) => keyHash));
    const changes = decideAnswer(incoming, {
      candidates,
      mayShareKey: candidates,
      versions: rows.filter(({ keyHash }) => keys.has(keyHash)),
      lacked: inWindow.filter(({ rowHash }) => lackedHashes.includes(rowHash)),
      runStartedAt: run.startedAt,
    });

    const id = answers.length + 1;
    answers.push({
      answer: id,
      run: run.id,
      stream: stream.id,
      rows: answer.served,
      bytes: answer.bytes,
      reach: answer.reach,
      asked: answer.span,
      askedAt: answer.askedAt,
      askedAfter: answer.stampBefore,
      storedAt: nextStamp(),
      findings: [{ ...answer.finding, span: answer.span }],
    });
    for (const row of served.filter(({ misses, rowHash }) => misses.length > 0 && answer.rows.has(rowHash)))
      row.misses = row.misses.filter((miss) => miss.stream !== stream.id);
    for (const row of new Set(changes.missed)) row.misses = [...row.misses, { stream: stream.id, answer: id }];
    for (const { known, at, streams } of changes.updates) Object.assign(known, { at, streams });
    for (const row of changes.added) {
      const isShown = !changes.waiting.has(row);
      rows.push({
        id: rows.length + 1,
        source: source.id,
        streams: [stream.id],
        keyHash: row.keyHash,
        rowHash: row.rowHash,
        at: row.at,
        raw: row.raw,
        deleted: row.deleted,
        hasDetail: false,
        answer: id,
        cameIn: answer.span,
        seenAt: stamp,
        runStartedAt: run.startedAt,
        gone: false,
        goneAt: null,
        state: isShown ? 'current' : 'waiting',
        recordId: isShown ? rows.length + 1 : null,
        firstSeen: isShown ? stamp : null,
        validFrom: isShown ? stamp : null,
        misses: [],
      });
    }
    run.counts.new += changes.added.length - changes.waiting.size;
    source.lateness.push(...changes.lateness);
    rememberOutsideRows(stream.outsideHashes, answer);
    return { answer: id, arrived: changes.arrived, late: changes.late, lacked: changes.lacked };
  }

  function countRefetched(source: number, run: number): number {
    const completed = completedBy(run, ledger());
    return rows.filter(
      (row) =>
        !row.gone &&
        row.source === source &&
        row.seenAt < runOf(run).startedAt &&
        row.streams.some((stream) => completed.streams.includes(stream)) &&
        completed.spans.some((span) => liesIn(span, row)),
    ).length;
  }

  function scanOpenKeys(options: SettleOptions) {
    const isOpen = (row: StoredRow) => row.state === 'waiting' || row.misses.some((miss) => !settledMisses.has(miss));
    const hashes = new Set(rows.filter(isOpen).map(({ keyHash }) => keyHash));
    const versions = rows.filter(({ keyHash }) => hashes.has(keyHash));
    const keys = [...group(versions, ({ keyHash }) => keyHash).values()];
    const open = { keys, ledger: keys.length > 0 ? evidenceFor(versions) : [] };
    const scan = new OpenKeyScan(dataset, index, options, Math.min(clock.now(), runOf(options.run).startedAt));
    scan.add(open);
    for (const [stream, survivors] of scan.survivors()) {
      const unmissed = servedBy(stream).filter(({ misses }) => misses.every((miss) => miss.stream !== stream));
      survivors.setRows(
        survivors.spans.map((span) => {
          const times = unmissed.filter((row) => liesIn(span, row)).map(({ at }) => at ?? 0);
          return times.length > 0 ? { first: Math.min(...times), last: Math.max(...times) } : null;
        }),
      );
    }
    const counted = scan.largeLosses().map((loss) => ({ ...loss, refetched: countRefetched(loss.source, loss.run) }));
    return { open, ...scan.finish(counted) };
  }

  async function settle(options: SettleOptions) {
    const { open, rules, held, retentions } = scanOpenKeys(options);
    const run = runOf(options.run);
    const fieldsOf = (row: Version) =>
      find(streams, ({ id }) => id === row.streams[0]).maker.comparable((row as StoredRow).raw);
    const decided = decideKeys(open, { rules, index, fieldsOf, runStartedAt: run.startedAt });
    const tally = new CollisionTally();
    for (const collision of decided.collisions) tally.add(collision);
    nextStamp();
    for (const [version, { state, streams, gone = false, change, follows }] of decided.edits) {
      const row = version as StoredRow;
      Object.assign(row, { state: state ?? row.state, streams: streams ?? row.streams, gone });
      row.goneAt = gone ? stamp : null;
      row.misses = gone ? [] : row.misses.filter(({ stream }) => row.streams.includes(stream));
      if (state === 'current') row.validFrom = stamp;
      if (change) Object.assign(row, { recordId: follows?.recordId ?? row.id, firstSeen: follows?.firstSeen ?? stamp });
    }
    for (const [row, obsolete] of decided.obsoleteMisses)
      (row as StoredRow).misses = row.misses.filter((miss) => miss !== obsolete);
    for (const name of ['new', 'amended', 'withdrawn'] as const) run.counts[name] += decided.counts[name];
    for (const [, miss] of decided.settledMisses) settledMisses.add(miss);
    return {
      records: { ...run.counts },
      warnings: collisionWarnings(dataset.key, tally),
      held,
      retentions,
      misfits: [],
    };
  }

  async function checkClock(isTrusted: boolean) {
    const [now, latest] = [clock.now(), stamp];
    const newestRow = max(timesOf(rows.filter(({ gone }) => !gone)).filter((time) => time <= stamp)) ?? null;
    const lastTrue = lastTrueTime({ now, stamp, runs, newestRow, isTrusted });
    if (lastTrue === null) return undefined;
    folds.clear();
    const limit = now + CLOCK_TOLERANCE;
    for (const answer of answers.filter(({ askedAt }) => askedAt > limit)) {
      const { asked } = answer;
      answer.findings = answer.findings.flatMap((finding) => {
        const span = finding.span && intersection(finding.span, { start: -Infinity, end: lastTrue });
        return finding.span && !span ? [] : { ...finding, span };
      });
      const clipped = asked && { start: Math.min(asked.start, lastTrue), end: Math.min(asked.end, now) };
      Object.assign(answer, { askedAt: lastTrue, asked: clipped });
      for (const row of rows) if (row.answer === answer.answer) row.cameIn = clipped;
    }
    for (const run of runs.filter(({ askedEnd }) => askedEnd > limit))
      Object.assign(run, { askedStart: run.askedStart && Math.min(run.askedStart, now), askedEnd: now });

    const places = [...runs, ...answers, ...rows].flatMap((holder) =>
      Object.entries(holder).flatMap(([name, time]) => (STAMPS.includes(name) && time ? { holder, name, time } : [])),
    );
    const times: number[] = sort(new Set(places.map(({ time }) => time)));
    const future = times.filter((time) => time > limit);
    const start = movedStampsStart(now, future.length, times.findLast((time) => time <= limit) ?? null);
    for (const { holder, name, time } of places)
      if (time > limit) Object.assign(holder, { [name]: start + future.indexOf(time) + 1 });
    stamp = start + future.length;
    return clockWarning(latest, lastTrue);
  }

  const store: Store = {
    review: {
      ...emptyReview,
      auditedRows: async (name, span, keys) =>
        servedBy(streamOf(name).id)
          .filter((row) => liesIn(span, row) || keys.includes(row.keyHash))
          .map((row) => ({ ...row, filedIn: null, isMissed: row.misses.some((m) => m.stream === streamOf(name).id) })),
      async changedTimes(name, span, afterRun) {
        const began = runs.find(({ id }) => id > afterRun)?.startedAt ?? Infinity;
        const isChanged = ({ seenAt, goneAt, misses }: StoredRow) =>
          (goneAt ?? seenAt) >= began || misses.some(({ answer }) => (answers[answer - 1]?.run ?? 0) > afterRun);
        const changed = rows.filter(
          (row) => row.streams.includes(streamOf(name).id) && liesIn(span, row) && isChanged(row),
        );
        return [...new Map(timesOf(changed).map((time) => [new Date(time).toISOString().slice(0, 10), time])).values()];
      },
    },
    checkClock,
    prepare: async () => void nextStamp(),
    sourceState: async ({ name }) => ({ queryChanged: false, learned: structuredClone(sourceOf(name).learned) }),
    adoptQuery: () => Promise.reject(new Error('A simulated config never changes')),
    async remember({ name }, learned) {
      sourceOf(name).learned = JSON.parse(JSON.stringify(learned));
    },
    withLease: (_request, work) => work(),
    endRun: async () => {},
    async startRun(askedStart, askedEnd) {
      foldStreams();
      for (const { outsideHashes } of streams) outsideHashes.clear();
      const counts = { new: 0, amended: 0, withdrawn: 0 };
      return runs.push({ id: runs.length + 1, askedStart, askedEnd, startedAt: nextStamp(), counts });
    },
    runs: async () => [...runs],
    beginAnswer: async (start) =>
      new GatheringWriter(
        { ...start, stampBefore: stamp, askedAt: clock.now() },
        { lackingDetail: async (lacking) => [...lacking], commit: async (answer) => commit(answer) },
      ),
    async recordVerdicts(verdicts) {
      for (const { answer, findings } of verdicts) {
        const judged = find(answers, (each) => each.answer === answer);
        judged.findings = findings;
        if (answer <= (folds.get(judged.stream)?.lastAnswer ?? 0)) folds.delete(judged.stream);
      }
    },
    async ledger(name) {
      const { id } = streamOf(name);
      return foldedLedger().filter(({ stream }) => stream === id);
    },
    async ledgers({ name }) {
      const own = foldedLedger().filter(({ stream }) => streams[stream - 1]?.source === sourceOf(name).id);
      return group(own, ({ stream }) => streams[stream - 1]?.partition ?? null);
    },
    async wholeLedger(name) {
      const { id } = streamOf(name);
      return ledger().filter(({ stream }) => stream === id);
    },
    async knownTimes(name, near, limit) {
      // The second term orders them where `near` is infinite.
      const nearer = (a: number, b: number) => Math.abs(a - near) - Math.abs(b - near) || (near > a ? b - a : a - b);
      const nearest = timesOf(servedBy(streamOf(name).id)).sort(nearer);
      return nearest.slice(0, limit).sort((a, b) => a - b);
    },
    async newestTime({ name }) {
      const times = timesOf(rows.filter((row) => !row.gone && row.source === sourceOf(name).id));
      return times.length > 0 ? Math.max(...times) : null;
    },
    countServed: async (name, span) => servedBy(streamOf(name).id).filter((row) => liesIn(span, row)).length,
    lateness: async ({ name }) => [...sourceOf(name).lateness],
    refetchRequests: async (options) => scanOpenKeys(options).refetchRequests,
    settle,
  };
  return { store, current: async () => rows.filter(({ state }) => state === 'current') };
}
