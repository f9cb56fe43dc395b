import { type Span, widthOf } from '../../core/span.js';
import { type AnswerState, extendMaxima, type Maxima, NO_MAXIMA, type ObservedAnswer } from './answer.js';
import type { AnswerDigest } from './digest.js';

/** What the config and earlier runs say of a source, in grid units. */
export interface KnownLimits {
  readonly maxWidth: number;
  /** The units in a day, and at least 1. A window no wider needs no evidence of reach. */
  readonly day: number;
  readonly declaredCap: number | null;
  readonly rememberedCap: number | null;
  /** Each request names one unit, so there is no bound to misread. */
  readonly filePerUnit: boolean;
  /** No row is stored in the time to cover, so none can show that an answer is short. */
  readonly isFirstRead?: boolean;
}

export interface ArrivedAnswer {
  readonly id: number;
  readonly span: Span;
  readonly digest: AnswerDigest;
  readonly askedAt: number;
  readonly arrivedAt: number;
  /** A unit that is known to have a row. */
  readonly expects?: number | undefined;
  /**
   * Set for the answer of another partition. It shows what the source can give, but nothing about the rows of this one.
   */
  readonly borrowed?: boolean | undefined;
  /** Set for an answer that was put together from several requests, whose size therefore proves nothing. */
  readonly divided?: boolean | undefined;
}

/** What a scan knows when an answer arrives. */
interface Earlier {
  readonly known: KnownLimits;
  readonly answers: readonly ObservedAnswer[];
  readonly whole: readonly ObservedAnswer[];
  readonly maxima: Maxima;
}

/** Why an answer is short by its own word, or by a known cap. */
function whyShort({ digest, span, divided }: ArrivedAnswer, { known, maxima, whole }: Earlier): string | null {
  const { cut, total, distinct, copies, rows } = digest;
  if (cut) return cut;
  if (total !== null && distinct + copies < total) return `${distinct} distinct rows of a total of ${total}`;
  if (divided) return null;
  if (known.declaredCap !== null && rows >= known.declaredCap) return `${rows} rows reach window.row_cap`;
  const isRemembered = rows === known.rememberedCap && maxima.rows <= rows && widthOf(span) > 1 && whole.length === 0;
  return isRemembered ? `${rows} rows, the cap that an earlier run found` : null;
}

/** An answer before it has been compared with any other. */
export function newAnswer(arrival: ArrivedAnswer, earlier: Earlier): ObservedAnswer {
  const { id, span, digest, askedAt, arrivedAt } = arrival;
  const answer: AnswerState = {
    id,
    ...digest,
    span,
    askedAt,
    arrivedAt,
    first: digest.units[0] ?? Infinity,
    last: digest.units.at(-1) ?? -Infinity,
    hadLargerBefore: earlier.answers.some((other) => other.rows > digest.rows && other.arrivedAt < askedAt),
    saidShort: whyShort(arrival, earlier),
    copiesAreReal: widthOf(span) === 1 || digest.doubled === null,
    emptyStretches: [],
    emptiness: 'plausible',
    after: NO_MAXIMA,
    missing: new Map(),
    tested: 0,
    held: 0,
    lacksEarlierRows: false,
    lacksStoredRow: false,
    corroborated: false,
    recheck: 'none',
    halves: null,
    widened: false,
    tests: 0,
    proof: null,
  };
  answer.after = extendMaxima(NO_MAXIMA, answer);
  return answer;
}
