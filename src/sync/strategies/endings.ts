import { isDeepStrictEqual } from 'node:util';
import type { SourceConfig } from '../../config/dataset.js';
import type { Learned } from '../../core/ledger.js';
import type { Endings } from '../../coverage/ending.js';
import type { Store } from '../../store/store.js';
import type { Stream } from '../stream.js';

/** Endings are kept with what was learned of their source, by partition, and so go when its query changes. */
interface LearnedWithEndings extends Learned {
  readonly endings?: Readonly<Record<string, Endings>>;
}

const learnedOf = async (store: Store, source: SourceConfig): Promise<LearnedWithEndings> =>
  (await store.sourceState(source)).learned;

const keyOf = ({ name }: Stream) => `partition ${name.partition ?? ''}`;

interface OfSource {
  readonly stored: Promise<LearnedWithEndings>;
  readonly noted: Record<string, Endings>;
  isChanged: boolean;
}

/** The endings of catalogues in one run. All of a source lie in one record, which is not read or written for each partition. */
export class CatalogueEndings {
  readonly #sources = new Map<SourceConfig, OfSource>();

  constructor(private readonly store: Store) {}

  /** A doubted ending whose gap has been accepted since is the known one. */
  async recall(stream: Stream): Promise<Endings> {
    const endings = await this.#latestFor(stream);
    const { doubted } = endings;
    if (!doubted) return endings;
    const ledger = await this.store.ledger(stream.name);
    const isAccepted = ledger.some(({ outcome, answer }) => outcome === 'accepted' && answer > doubted.answer);
    return isAccepted ? { known: doubted.ending } : endings;
  }

  async note(stream: Stream, endings: Endings): Promise<void> {
    if (isDeepStrictEqual(await this.#latestFor(stream), endings)) return;
    const own = this.#of(stream.source);
    own.noted[keyOf(stream)] = endings;
    own.isChanged = true;
  }

  /** Does the work, and then stores the endings that it noted, also if it failed. */
  async storeAfter(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } finally {
      for (const [source, own] of this.#sources) if (own.isChanged) await this.#store(source, own);
    }
  }

  async #store(source: SourceConfig, own: OfSource): Promise<void> {
    own.isChanged = false;
    const learned = await learnedOf(this.store, source);
    const updated: LearnedWithEndings = { ...learned, endings: { ...learned.endings, ...own.noted } };
    await this.store.remember(source, updated);
  }

  #of(source: SourceConfig): OfSource {
    const own = this.#sources.get(source) ?? { stored: learnedOf(this.store, source), noted: {}, isChanged: false };
    this.#sources.set(source, own);
    return own;
  }

  async #latestFor(stream: Stream): Promise<Endings> {
    const { stored, noted } = this.#of(stream.source);
    return noted[keyOf(stream)] ?? (await stored).endings?.[keyOf(stream)] ?? {};
  }
}
