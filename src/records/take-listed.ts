// A fast path for records that the config neither renames nor adds to. It saves making an object of their fields.
import type { Entry } from './entry.js';
import { type NamedRecord, NO_NAMES } from './named-record.js';
import { ITSELF } from './path.js';

/** The function gives undefined for a record that needs the plain path, such as one without a partition's field. */
export function createListedTaker(partitionNames: readonly string[]): (entry: Entry) => NamedRecord | undefined {
  let latestNames = NO_NAMES;
  let hasItself = false;
  let places = partitionNames.map(() => -1);
  return (entry) => {
    const listed = entry.listed?.();
    if (!listed || !entry.rawText) return undefined;
    const { names, values } = listed;
    if (names !== latestNames) {
      latestNames = names;
      hasItself = names.includes(ITSELF);
      places = partitionNames.map((name) => names.indexOf(name));
    }
    if (hasItself) return undefined;
    for (const place of places) if (place < 0 || values[place] === null) return undefined;
    return { listed, absent: NO_NAMES, added: NO_NAMES, raw: entry.rawText, mapped: null, deleted: false };
  };
}
