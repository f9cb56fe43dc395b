import { createHash } from 'node:crypto';

/** The same name gives the same numbers. */
export function randomOf(name: string) {
  let drawn = 0;
  const fraction = () => createHash('sha256').update(`${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (count: number) => Math.floor(fraction() * count);
  return { fraction, below, pick: <T>(list: readonly T[]) => list[below(list.length)] as T };
}

export type Random = ReturnType<typeof randomOf>;
