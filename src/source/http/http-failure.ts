import { Failure, type FailureDetails, type FailureKind } from '../../core/failure.js';

export interface FailureWording {
  /** What happened, such as `HTTP 503` or `timed out`. */
  readonly event: string;
  /** More about it, which may be the source's own words. */
  readonly detail?: string | undefined;
  /** What the user can try. */
  readonly advice?: string | undefined;
}

export function wordFailure({ event, detail, advice }: FailureWording): string {
  const cause = detail ? `${event}: ${detail}` : event;
  return advice ? `${cause}${cause.endsWith('.') ? '' : '.'} ${advice}` : cause;
}

/** A failure that keeps the parts of its message, so that a higher layer can word it again. */
export class HttpFailure extends Failure {
  constructor(
    kind: FailureKind,
    readonly wording: FailureWording,
    details?: FailureDetails,
  ) {
    super(kind, wordFailure(wording), details);
  }
}
