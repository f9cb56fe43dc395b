import type { Span } from '../../src/core/span.js';
import { RowDigests } from '../../src/coverage/judge/digest.js';
import type { ArchiveRow } from './archive.js';

export function digestOf(rows: readonly ArchiveRow[], window: Span, day: number) {
  const digests = new RowDigests();
  const seen = new Set<number>();
  for (const { unit, key, bytes, identity } of rows)
    digests.add(unit, key, bytes, seen.size === seen.add(identity).size);
  return digests.digest(window, day);
}
