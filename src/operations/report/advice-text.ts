import { dayOf } from '../../core/grid.js';
import type { Advice, AdviceKey } from '../../sync/summary.js';
import { spanOf } from './gap-text.js';

const CHANGES: Record<AdviceKey, string> = {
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
  cut_short: 'answers are cut short, and asking again is likely to bring the same',
  total_offset: 'its total is always too high by the same amount, so no window can reach it',
};

const shellWord = (word: string) => (/^[\w.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

function acceptCommand(advice: Advice, zone: string): string {
  const span = spanOf(advice);
  const days = span ? ` --from ${dayOf(span.start, zone)} --to ${dayOf(span.end - 1, zone)}` : '';
  return `backfill gaps --source ${shellWord(advice.source)}${days} --accept REASON`;
}

export function describeAdvice(advice: Advice, zone: string): { cause: string; choices: string[] } {
  const accept = advice.code === 'cut_short' ? [`or do without the rest: \`${acceptCommand(advice, zone)}\``] : [];
  return {
    cause: `${advice.source}: ${CAUSES[advice.code]}. You can:`,
    choices: [...advice.keys.map((key) => CHANGES[key]), ...accept],
  };
}
