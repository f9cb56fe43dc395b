import type { SourceConfig } from '../../config/dataset.js';
import { toTime, toUnits } from '../../core/grid.js';
import type { Span } from '../../core/span.js';
import type { RunContext } from '../context.js';
import { followLateness } from '../follow-lateness.js';
import { runScan } from '../pipeline.js';
import { lookbackOf, type Stream } from '../stream.js';
import { ArchiveScan, type FetchedAnswer } from './archive-scan.js';
import { sharedLender } from './lender.js';
import type { UpdateSteps } from './shared-update.js';
import { mostAtOnce, sideBySide } from './side-by-side.js';
import type { SourceLimits } from './source-limits.js';
import { type PriorCoverage, priorCoverageOf } from './stored-units.js';
import type { StreamPlan } from './strategy.js';

/** Carries out the scans of one archive's partitions. Several may be under way at once. */
export class PartitionScans implements UpdateSteps {
  #underWay = 0;
  readonly #lenderFor: ReturnType<typeof sharedLender>;
  /** Scans that found no row, while no other partition had any either. */
  readonly #withoutRows: ArchiveScan[] = [];
  #lookback: Promise<number> | undefined;

  constructor(
    private readonly run: RunContext,
    private readonly source: SourceConfig,
    private readonly limits: SourceLimits,
    private readonly audits: ReadonlyMap<StreamPlan, Span> = new Map(),
  ) {
    this.#lenderFor = sharedLender(run, source);
  }

  async scan(plan: StreamPlan, fetched: readonly FetchedAnswer[]): Promise<ArchiveScan | undefined> {
    const { stream, ledger, wanted } = plan;
    if (fetched.length === 0 && this.run.spending.reached.has(this.source)) return undefined;
    const audit = this.audits.get(plan);
    const scan = await this.#start(stream, audit ? [audit, ...wanted] : wanted, priorCoverageOf(ledger));
    for (const answer of fetched) await scan.adopt(answer);
    await this.#run(scan);
    // With the rows of another partition, a scan no longer shows what the source gives for this one.
    const hadRows = !scan.lacksRows;
    if (hadRows || (await this.#borrow(scan))) await scan.finish();
    else this.#withoutRows.push(scan);
    await this.finish(plan, scan.late, scan.targets);
    return hadRows ? scan : undefined;
  }

  async finish(plan: StreamPlan, late: readonly number[], asked?: readonly Span[]): Promise<void> {
    const { stream, ledger, wanted } = plan;
    await followLateness(this.run, plan, {
      asked: asked ?? wanted.map((span) => toTime(stream.grid, toUnits(stream.grid, span))),
      late,
      lookback: (mayHaveGrown) => {
        // Most partitions need not read it again.
        if (mayHaveGrown || this.audits.has(plan) || !this.#lookback)
          this.#lookback = lookbackOf(this.run.store, this.source);
        return this.#lookback;
      },
      cover: async (spans) => (await this.cover(stream, spans, priorCoverageOf(ledger))).late,
    });
    this.run.progress(1);
  }

  finishThoseWithoutRows(): Promise<void> {
    return sideBySide(
      this.#withoutRows.splice(0),
      () => mostAtOnce(this.run, this.source),
      async (scan) => {
        await this.#borrow(scan);
        await scan.finish();
      },
    );
  }

  /** Covers some spans of one stream, from start to finish. */
  async cover(stream: Stream, spans: readonly Span[], prior: PriorCoverage): Promise<ArchiveScan> {
    const scan = await this.#start(stream, spans, prior);
    await this.#run(scan);
    if (scan.lacksRows) await this.#borrow(scan);
    await scan.finish();
    return scan;
  }

  #start(stream: Stream, spans: readonly Span[], prior: PriorCoverage): Promise<ArchiveScan> {
    const underWay = () => Math.max(1, this.#underWay);
    return ArchiveScan.start(this.run, stream, spans, prior, { limits: this.limits, underWay });
  }

  async #run(scan: ArchiveScan): Promise<void> {
    this.#underWay++;
    await runScan(this.run, scan).finally(() => this.#underWay--);
    // Any other scan is finished next. Paused, it would wake the waiting ones while its reserve still counts against them.
    if (scan.lacksRows) this.run.spending.pause(scan.ration);
  }

  /** A partition may simply have no records. The rows of another then show that the source is not blank. */
  async #borrow(scan: ArchiveScan): Promise<boolean> {
    const lender = await this.#lenderFor(scan.stream);
    if (!lender || !(await scan.borrowRows(lender.stream))) return false;
    await this.#run(scan);
    return true;
  }
}
