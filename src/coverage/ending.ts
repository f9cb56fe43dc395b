// A catalogue without a total has only the end of its pages for evidence. So each ending is compared with the last one
// that was believed.
import type { Judgement } from '../core/ledger.js';
import type { Listing } from './catalogue.js';
import { isRound } from './judge/answer.js';

/** How one reading of a catalogue ended. */
export interface Ending {
  /** `announced` where the source said which page was the last. */
  readonly sign: NonNullable<Listing['end']['sign']> | 'announced';
  /** Hashes of the words that only the empty page had. They tell "no more results" from a maintenance page. */
  readonly words: readonly string[];
  readonly rows: number;
  /** The rows of a full page, if one has been seen. */
  readonly pageSize: number | null;
  /** The last page with rows was full, so more could have followed. */
  readonly isFull: boolean;
}

/** What is kept of a stream's endings between runs. */
export interface Endings {
  /** The last one that was believed. */
  readonly known?: Ending | undefined;
  /** The latest one, if it was believed although it looks new. */
  readonly novel?: { readonly ending: Ending; readonly run: number } | undefined;
  /** The latest one, if it left a gap. Accepting that gap makes it the known one. */
  readonly doubted?: { readonly ending: Ending; readonly answer: number } | undefined;
}

export function endingOf({ end, rows, pageSizes }: Listing, known: Ending | undefined): Ending {
  const sizes = pageSizes.filter((size) => size > 0);
  const last = sizes.pop() ?? 0;
  const pageSize = sizes.length > 0 ? sizes.reduce((a, b) => Math.min(a, b)) : (known?.pageSize ?? null);
  const isFull = last >= (pageSize ?? known?.rows ?? 0);
  return { sign: end.sign ?? 'announced', words: end.words ?? [], rows, pageSize, isFull };
}

/** At least half of all their words are in both. That allows for a date or an advert. */
function haveLikeWords(a: readonly string[], b: readonly string[]): boolean {
  const shared = a.filter((word) => b.includes(word)).length;
  return 2 * shared >= a.length + b.length - shared;
}

const lookAlike = (a: Ending, b: Ending): boolean => a.sign === b.sign && haveLikeWords(a.words, b.words);

/**
 * The endings to keep after one was believed. A maintenance page is believed where it hides nothing, so a new look becomes
 * the known one only when a later run sees it too.
 */
export function believeEnding({ known, novel }: Endings, ending: Ending, run: number): Endings {
  const isSeenAgain = novel && novel.run !== run && lookAlike(novel.ending, ending);
  if (!known || lookAlike(known, ending) || isSeenAgain) return { known: ending };
  return { known: { ...ending, sign: known.sign, words: known.words }, novel: { ending, run } };
}

function isUnlike(ending: Ending, known: Ending): boolean {
  // A short last page is an end by itself, whatever comes after it.
  if (ending.sign === 'announced' || !ending.isFull) return false;
  if (!lookAlike(ending, known)) return true;
  // Deleting a few rows can leave the last page full. Whole pages rarely go just so.
  return !known.isFull && known.rows - ending.rows > (ending.pageSize ?? Infinity);
}

/** The gap that an ending leaves, or null if it is believed. `lacksRows` says that stored rows are not in the reading. */
export function doubtEnding(
  ending: Ending,
  known: Ending | undefined,
  { reason, lacksRows }: { readonly reason: string; readonly lacksRows: boolean },
): Judgement | null {
  if (ending.sign === 'refusal' && isRound(ending.rows)) {
    const evidence = `the pages end after ${ending.rows} rows, as a limit on depth would (${reason}). A \`total\` would tell`;
    return { outcome: 'truncated', evidence };
  }
  if (!known || !lacksRows || !isUnlike(ending, known)) return null;
  const evidence = `the pages end after ${ending.rows} rows (${reason}), unlike the last reading, which had ${known.rows}. Accept the gap if the site has changed`;
  return { outcome: 'failed', evidence };
}
