import { backfill, type CommandTarget, phrase, spellPhrase } from '../../core/command-line.js';
import { dayOf } from '../../core/grid.js';
import type { Advice, AdviceKey } from '../../sync/summary.js';
import { spanOf } from './gap-text.js';

const CHANGES: Record<AdviceKey, string> = {
  sources: 'add a source that still has that time to `sources`',
  'pagination.max_pages': 'raise `pagination.max_pages`, if the pages stopped there',
  'window.unit': 'set a smaller `window.unit`, with a `window.format` to match, if the source can filter that finely',
  'window.split_by': 'divide the window by a parameter of the source, with `window.split_by`',
  'window.row_cap': 'raise `window.row_cap`, if the source gives more rows than that',
  partitions: 'divide the list by a parameter of the source, with `partitions`',
  total_is: 'set `total_is: estimate`, if the total counts rows that are never served',
  count: 'remove `count`, if it counts rows that are never served',
  since: "set `since` to the day on which the feed's records begin",
};

const CAUSES: Record<Advice['code'], string> = {
  out_of_reach: 'it no longer serves time that was never fetched',
  cut_short: 'answers are cut short, and asking again is likely to bring the same',
  total_offset: 'its total is always too high by the same amount, so no window can reach it',
};

/** The flags that select the days of a gap. None for a catalogue's. */
export function dayFlags(gap: Pick<Advice, 'start' | 'end'>, zone: string): string[] {
  const span = spanOf(gap);
  return span ? ['--from', dayOf(span.start, zone), '--to', dayOf(span.end - 1, zone)] : [];
}

export function describeAdvice(
  advice: Advice,
  zone: string,
  target?: CommandTarget,
): { cause: string; choices: string[] } {
  const only = (advice.partition ?? []).flatMap((each) => ['--partition', each]);
  const command = backfill('gaps', '--source', advice.source, ...only, ...dayFlags(advice, zone), '--accept', 'REASON');
  const accept =
    advice.code !== 'total_offset' ? [spellPhrase(phrase`or do without the rest: ${command}`, target)] : [];
  return {
    cause: `${advice.source}: ${CAUSES[advice.code]}. You can:`,
    choices: [...advice.keys.map((key) => CHANGES[key]), ...accept],
  };
}
