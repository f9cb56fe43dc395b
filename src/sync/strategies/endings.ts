import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Learned } from '../../core/ledger.js';
import type { Endings } from '../../coverage/ending.js';
import type { Store } from '../../store/store.js';
import type { Stream } from '../stream.js';

/** Endings are kept with what was learned of their source, by partition, and so go when its query changes. */
interface LearnedWithEndings extends Learned {
  readonly endings?: Readonly<Record<string, Endings>>;
}

const learnedOf = async (store: Store, { source }: Stream): Promise<LearnedWithEndings> =>
  (await store.sourceState(source)).learned;

const keyOf = ({ name }: Stream) => `partition ${name.partition ?? ''}`;

/** A doubted ending whose gap has been accepted since is the known one. */
export async function recallEndings(store: Store, stream: Stream): Promise<Endings> {
  const endings = (await learnedOf(store, stream)).endings?.[keyOf(stream)] ?? {};
  const { doubted } = endings;
  if (!doubted) return endings;
  const ledger = await store.ledger(stream.name);
  const isAccepted = ledger.some(({ outcome, answer }) => outcome === 'accepted' && answer > doubted.answer);
  return isAccepted ? { known: doubted.ending } : endings;
}

/** Partitions that are read side by side write to one record, so they take turns. */
const inTurn = pLimit(1);

export const rememberEndings = (store: Store, stream: Stream, endings: Endings): Promise<void> =>
  inTurn(() => writeEndings(store, stream, endings));

async function writeEndings(store: Store, stream: Stream, endings: Endings): Promise<void> {
  const learned = await learnedOf(store, stream);
  if (isDeepStrictEqual(learned.endings?.[keyOf(stream)], endings)) return;
  const updated: LearnedWithEndings = { ...learned, endings: { ...learned.endings, [keyOf(stream)]: endings } };
  await store.remember(stream.source, updated);
}
