import { DAY } from '../../core/duration.js';
import { keptFromOf, type LedgerEntry } from '../../core/ledger.js';
import type { Span } from '../../core/span.js';
import { entriesOfRetention } from '../../coverage/retention.js';
import { lifeOfStream, type Stream } from '../../sync/stream.js';

export interface ServedTime {
  /** The time that the source can be held to. Before it, the dataset keeps what the source has dropped. It may be empty. */
  readonly span: Span;
  /** A retention may have moved on since it was recorded, so rows before this time may have been dropped too. */
  readonly droppingUntil: number;
}

export function servedTimeOf(stream: Stream, ledger: readonly LedgerEntry[], now: number): ServedTime {
  const { grid, source } = stream;
  const life = lifeOfStream(stream, now);
  const keptFrom = keptFromOf(ledger);
  const lost = Math.max(keptFrom, now - (source.covers ?? Infinity));
  // The unit that the limit cuts is served only in part.
  const start = Number.isFinite(lost) ? Math.max(life.start, grid.startOf(grid.indexOf(lost - 1) + 1)) : life.start;
  const recordedAt = entriesOfRetention(ledger)[0]?.askedAt ?? now;
  return { span: { start, end: life.end }, droppingUntil: keptFrom + (now - recordedAt) + DAY };
}
