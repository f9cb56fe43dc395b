import { createHash } from 'node:crypto';

/** The same name gives the same numbers. */
export function randomOf(name) {
  let drawn = 0;
  const fraction = () => createHash('sha256').update(`${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (count) => Math.floor(fraction() * count);
  return { fraction, below, pick: (list) => list[below(list.length)] };
}
