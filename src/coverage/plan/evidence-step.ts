import type { ObservedAnswer } from '../judge/answer.js';
import type { Side } from '../judge/verdict.js';
import type { PlannedRequest } from './planned-request.js';

/** What to do for an answer that lacks evidence. */
export type EvidenceStep =
  | { readonly requests: readonly PlannedRequest[]; readonly about: ObservedAnswer }
  /** No request can help this answer. */
  | { readonly giveUp: ObservedAnswer }
  /** The large answers of the past cannot be had again. */
  | { readonly newLimitPeriod: ObservedAnswer }
  /** A single unit that is merely the largest answer. */
  | { readonly takeAsWhole: ObservedAnswer }
  /** A test has confirmed an empty answer, or has shown that the source is empty for a window with rows. */
  | { readonly confirmEmpty: ObservedAnswer }
  | { readonly refuteEmpty: ObservedAnswer }
  | { readonly unreachable: Side };

export const ask = (about: ObservedAnswer, ...requests: PlannedRequest[]): EvidenceStep => ({
  about,
  requests: requests.map((request) => ({ ...request, about })),
});
