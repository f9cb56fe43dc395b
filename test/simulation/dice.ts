/** Numbers in [0, 1) that depend on the seed alone. */
export function seeded(seed: number): () => number {
  let state = (seed * 0x9e3779b1 + 0x7f4a7c15) >>> 0;
  return () => {
    state = (state + 0x9e3779b9) >>> 0;
    let x = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    x = Math.imul(x ^ (x >>> 15), 0x735a2d97);
    return ((x ^ (x >>> 15)) >>> 0) / 2 ** 32;
  };
}

export interface Dice {
  next(): number;
  /** Evenly on a log scale. */
  between(low: number, high: number): number;
  oneOf<const T>(items: readonly T[]): T;
  chance(share: number): boolean;
}

export const dice = (next: () => number): Dice => ({
  next,
  between: (low, high) => Math.round(low * (high / low) ** next()),
  oneOf: <T>(items: readonly T[]) => items[Math.floor(next() * items.length)] as T,
  chance: (share) => next() < share,
});
