import { group } from 'd3-array';
import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import { areComparable } from '../config/fingerprint.js';
import type { Clock } from '../core/clock.js';
import type { HashIndex } from '../core/hash-index.js';
import type { AnswerStart } from '../history/answer.js';
import { createAnswerCommits } from './answer-commits.js';
import { GatheringWriter, STAGING_SIZES, type Staging } from './answer-writer.js';
import { createTransactions } from './dataset-transactions.js';
import type { Database } from './db/database.js';
import { readStamp, retrying } from './db/transaction.js';
import { foldStreams } from './ledger/folds.js';
import { readLateness } from './ledger/lateness.js';
import { withLease } from './ledger/lease.js';
import { recordVerdicts } from './ledger/ledger.js';
import { readFoldedLedger, readWholeLedger } from './ledger/read-ledger.js';
import { endRun, readBoundingRuns, startRun } from './ledger/runs.js';
import { adoptQuery, readSourceState, remember } from './ledger/sources.js';
import { createReview } from './queries/review.js';
import { sentRequestsIn } from './queue/sent-requests.js';
import { createSettling } from './settle-run.js';
import type { SourceState, Store } from './store.js';
import { recognise } from './versions/inherited.js';
import { countServed, knownTimes, lackingDetail, newestTime } from './versions/served.js';
import { dropLeftTables, StagingTable } from './versions/staging-table.js';

export function createStore(database: Database, dataset: DatasetConfig, clock: Clock, sizes = STAGING_SIZES): Store {
  const transactions = createTransactions(database, dataset, clock, () => commits.forgetKeys());
  const { state, inTurn, prepare, writeNow, write, read, readSource, readStream } = transactions;
  const commits = createAnswerCommits(dataset, transactions);
  const { refetchRequests, settle, noteVoided } = createSettling(database, dataset, clock, transactions);

  async function beginStaging(run: number): Promise<Staging> {
    const table = new StagingTable(database, clock, (state.prepared ?? (await prepare())).id, run);
    return {
      add: (served) => table.add(served),
      commit: (answer, countOf) => commits.commitStaged(answer, { table, countOf, batchSize: sizes.batch.rows }),
      drop: () => table.drop(),
    };
  }

  /** Whatever is not dropped now is dropped by a later run. */
  const dropStaged = async (lastRun: number) =>
    state.prepared && dropLeftTables(database, state.prepared.id, lastRun).catch(() => {});

  async function beginAnswer({ stream, run, coveredBefore }: AnswerStart, hashes?: HashIndex) {
    // Only its workers write besides a run, and a stamp that is too early claims less.
    const stampBefore =
      run === state.ownRun
        ? state.latestStamp
        : await retrying(database, clock, () => readStamp(database.db, dataset.name));
    // A detail page takes a request for each row, and may need values that `redact` keeps out of the database.
    const hasDetails = dataset.sources.some(({ name, detail }) => name === stream.source && detail);
    return new GatheringWriter(
      { stream, run, coveredBefore, stampBefore, askedAt: clock.now() },
      {
        lackingDetail: (rows) => readSource(stream.source, [...rows], (tx, c, id) => lackingDetail(tx, c, id, rows)),
        commit: commits.commit,
        staging: hasDetails ? undefined : { sizes, begin: () => beginStaging(run) },
      },
      hashes,
    );
  }

  return {
    review: createReview(transactions),
    prepare: async () => void (await prepare()),
    checkClock: transactions.checkClock,
    sourceState: (source: SourceConfig) =>
      read<SourceState>({ queryChanged: false, learned: {} }, async (tx, catalog) => {
        const { changed, hasCoverage, learned } = await readSourceState(tx, catalog, dataset, source);
        if (!hasCoverage) return { queryChanged: false, learned };
        const change: SourceState['change'] = {
          parts: changed,
          recognise: (rows) =>
            readSource(source.name, { equal: 0, unknown: 0 }, (tx, c, id) => recognise(tx, c, id, rows)),
        };
        return { queryChanged: !areComparable(changed), change, learned };
      }),
    async adoptQuery(source, keepCoverage) {
      if (await write((write) => adoptQuery(write, dataset, source, keepCoverage))) noteVoided(source.name);
    },
    remember: (source, learned) => write((write) => remember(write, source, learned)),

    sentRequests: sentRequestsIn(database, clock),

    withLease: (request, work) => withLease(database, clock, dataset.name, request, work),
    startRun: (askedStart, askedEnd) =>
      inTurn(async () => {
        commits.forgetOutsideRows();
        state.ownRun = await writeNow(undefined, async (write) => {
          await foldStreams(write, dataset);
          return startRun(write, askedStart, askedEnd);
        });
        await dropStaged(state.ownRun - 1);
        return state.ownRun;
      }),
    endRun: (run, end) =>
      inTurn(async () => {
        state.ownRun = undefined;
        const warnings = (end.warnings ?? []).map(({ code, message }) => ({ code, message: dataset.redact(message) }));
        const { prepared } = state;
        const record = async () => prepared && endRun(database.db, prepared, run, { ...end, warnings }, clock.now());
        // A run that failed for want of its database must not wait for it a second time.
        await (end.complete ? retrying(database, clock, record) : record());
        await dropStaged(run);
      }),
    runs: () => read([], readBoundingRuns),

    beginAnswer,
    async recordVerdicts(verdicts) {
      if (verdicts.length > 0) await write((write) => recordVerdicts(write, verdicts, dataset.redact));
    },
    ledger: (name) => readStream(name, [], (tx, catalog, { id }) => readFoldedLedger(tx, catalog, [id])),
    ledgers: ({ name }) =>
      readSource(name, new Map(), async (tx, catalog, id) => {
        const streams = catalog.streams.filter(({ source }) => source === id);
        const labels = new Map(streams.map((stream) => [stream.id, stream.partition]));
        return group(
          await readFoldedLedger(tx, catalog, [...labels.keys()]),
          ({ stream }) => labels.get(stream) ?? null,
        );
      }),
    wholeLedger: (name) => readStream(name, [], (tx, catalog, { id }) => readWholeLedger(tx, catalog, [id])),

    knownTimes: (name, near, limit) => readStream(name, [], (tx, c, stream) => knownTimes(tx, c, stream, near, limit)),
    newestTime: (source) => readSource(source.name, null, newestTime),
    countServed: (name, span) =>
      readStream(name, 0, (tx, catalog, stream) => countServed(tx, catalog, stream, span, dataset.time_moves)),
    lateness: (source) => readSource(source.name, [], readLateness),

    refetchRequests,
    settle,
  };
}
