// Most records have the same fields as the one before, and no list or object. One regular expression cuts such a
// record in less than half the time that `createSplitter` takes, and into the same members.
import { createSplitter, type Members, perLayout } from './json-members.js';

/** A pattern costs as much to compile as some hundred records do to cut, so a rare layout gets none. */
const USES_BEFORE_PATTERN = 200;
/** These keep a pattern and its backtracking small. */
const MOST_NAMES = 200;
const LONGEST_TEXT = 20_000;

const SCALAR = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\w]+`;

const literal = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

function patternOf(names: readonly string[]): RegExp {
  const members = names.map((name) => String.raw`\s*${literal(JSON.stringify(name))}\s*:\s*(${SCALAR})\s*`);
  return new RegExp(String.raw`^\{${members.join()}\}$`);
}

export function createQuickSplitter(usesBeforePattern = USES_BEFORE_PATTERN): (objects: readonly string[]) => Members {
  const split = createSplitter();
  const layoutOf = perLayout((names) => ({ names, uses: 0, pattern: null as RegExp | null }));
  let last = layoutOf([]);
  return (objects) => {
    const [text = ''] = objects;
    const match = objects.length === 1 && text.length <= LONGEST_TEXT && last.pattern?.exec(text);
    if (match) return { names: last.names, values: match.slice(1) };
    const members = split(objects);
    last = layoutOf(members.names);
    if (++last.uses === usesBeforePattern && last.names.length <= MOST_NAMES) last.pattern = patternOf(last.names);
    return members;
  };
}
