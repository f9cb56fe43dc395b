import { isMostlyUnreadable, type ValueCounts } from '../records/misfits.js';

/** What a field's unreadable values mean. All but `some` stop a first load, and make any later run incomplete. */
export interface UnreadableValues {
  /** `most`: most of all its values. `most_recent`: most of those that came last. `some`: fewer than that. */
  readonly extent: 'most' | 'most_recent' | 'some';
  readonly counts: ValueCounts;
}

/** If this many of the newest values are unreadable, and they are the majority, the source has changed its spelling. */
const FEWEST_AFTER_CHANGE = 20;

/** `latest` counts the values of the latest run that brought any. */
export function classifyUnreadable(all: ValueCounts, latest: ValueCounts): UnreadableValues {
  if (isMostlyUnreadable(all)) return { extent: 'most', counts: all };
  if (isMostlyUnreadable(latest, FEWEST_AFTER_CHANGE)) return { extent: 'most_recent', counts: latest };
  return { extent: 'some', counts: all };
}
