// The line that a spreadsheet or an export puts under a list. It could be a value too, so it is refused, not dropped.

import type { Line } from '../../core/user-table.js';

const TOTAL = /^(?:(?:grand|overall|sub)[\s-]?)?(?:totals?|totale|totaal|summe|gesamt(?:summe)?)\s*(?:$|[:=(\d])/i;
/** In capitals, these words are more likely to be codes. */
const SUM = /^(?:[Ss]um|[Cc]ount|[Aa]verage)\s*(?:$|[:=(\d])/;
const ROW_COUNT = /^\(?\d[\d,.]* (?:rows?|records?|items?|entries|results?)\b/i;
const REMARK =
  /^(?:(?:sources?|notes?|file creation time|last updated)\s*:\s|(?:generated|exported) (?:on|at|by)\b|©)/i;

/** Throws if the last of several lines starts like a footer. */
export function refuseFooter(lines: readonly Line[]): void {
  const last = lines.length > 1 ? lines.at(-1) : undefined;
  const label = last?.cells.find(Boolean) ?? '';
  if (last && [TOTAL, SUM, ROW_COUNT, REMARK].some((footer) => footer.test(label))) {
    throw new Error(
      `line ${last.line} ("${label.slice(0, 80)}") looks like a footer. Remove it or, if it holds a value, move it up`,
    );
  }
}
