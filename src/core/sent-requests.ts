/** So many requests in any `per` milliseconds. */
export interface Quota {
  readonly requests: number;
  readonly per: number;
}

export interface QuotaUse {
  /** The requests of the last `per` milliseconds. */
  readonly used: number;
  /** When the quota next allows a request. It is in the past if it does now. */
  readonly nextAt: number;
  /** When all of the quota is free again. */
  readonly wholeAt: number;
}

/** Counts requests for all processes that share a database. `key` names what they count against, such as a host. */
export interface SentRequests {
  read(key: string, quota: Quota): Promise<QuotaUse>;
  /** Records one request unless the quota is used up, and gives the use before it. */
  take(key: string, quota: Quota): Promise<QuotaUse>;
}
