export type FailureKind =
  /** A network error, or a bad answer from the source. */
  | 'failed'
  | 'timeout'
  /** The answer passed `max_body`. */
  | 'too_large'
  /** The source refuses this client: by status, challenge page or robots.txt. */
  | 'blocked';

export interface FailureDetails {
  readonly status?: number;
  /** Sending the same request again may help. */
  readonly retryable?: boolean;
  /** No other request to this source can succeed in this run. */
  readonly halts?: boolean;
  /** It says nothing about other windows, as with a missing file. However many there are, the source is not down. */
  readonly isIsolated?: boolean;
  /** The request was not sent, because robots.txt forbids it. */
  readonly byRobots?: boolean;
}

/** A request that failed. The message goes into the ledger, so it is one short line without secrets. */
export class Failure extends Error {
  override readonly name = 'Failure';

  constructor(
    readonly kind: FailureKind,
    message: string,
    readonly details: FailureDetails = {},
  ) {
    super(message);
  }
}

/** A `Failure` as plain data, which a worker can send. */
export type FailureFacts = Pick<Failure, 'kind' | 'message' | 'details'>;

/** The ledger's outcome and evidence for a failed request. */
export const findingOf = ({ kind, message }: FailureFacts): { outcome: 'failed' | 'blocked'; evidence: string } => ({
  outcome: kind === 'blocked' ? 'blocked' : 'failed',
  evidence: message,
});
