import type { Answer } from '../judge/answer.js';
import type { Side } from '../judge/verdict.js';
import type { Order } from './order.js';

/** What to do for an answer that lacks evidence. */
export type Step =
  | { readonly orders: readonly Order[]; readonly about: Answer }
  /** No request can help this answer. */
  | { readonly giveUp: Answer }
  /** The large answers of the past cannot be had again. */
  | { readonly newEra: Answer }
  /** A single unit that is merely the largest answer. */
  | { readonly takeAsWhole: Answer }
  | { readonly unreachable: Side };

export const ask = (about: Answer, ...orders: Order[]): Step => ({
  about,
  orders: orders.map((order) => ({ ...order, about })),
});
