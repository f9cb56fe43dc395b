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

/** The endings of a catalogue's partitions. They lie in one record, so a run reads it once and writes it once. */
export class CatalogueEndings {
  #stored: Promise<LearnedWithEndings> | undefined;
  readonly #changed: Record<string, Endings> = {};

  constructor(
    private readonly store: Store,
    private readonly source: SourceConfig,
  ) {}

  /** A doubted ending whose gap has been accepted since is the known one. */
  async recall(stream: Stream): Promise<Endings> {
    const endings = await this.#storedFor(stream);
    const { doubted } = endings;
    if (!doubted) return endings;
    const ledger = await this.store.ledger(stream.name);
    const isAccepted = ledger.some(({ outcome, answer }) => outcome === 'accepted' && answer > doubted.answer);
    return isAccepted ? { known: doubted.ending } : endings;
  }

  async note(stream: Stream, endings: Endings): Promise<void> {
    if (!isDeepStrictEqual(await this.#storedFor(stream), endings)) this.#changed[keyOf(stream)] = endings;
  }

  async remember(): Promise<void> {
    if (Object.keys(this.#changed).length === 0) return;
    const learned = await learnedOf(this.store, this.source);
    const updated: LearnedWithEndings = { ...learned, endings: { ...learned.endings, ...this.#changed } };
    await this.store.remember(this.source, updated);
  }

  async #storedFor(stream: Stream): Promise<Endings> {
    this.#stored ??= learnedOf(this.store, this.source);
    return (await this.#stored).endings?.[keyOf(stream)] ?? {};
  }
}
