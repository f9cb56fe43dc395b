const QUOTE = 34;
const BACKSLASH = 92;
const COMMA = 44;
const OPEN_LIST = 91;
const CLOSE_LIST = 93;
const OPEN_OBJECT = 123;
const CLOSE_OBJECT = 125;

/** Field names, each with its value as JSON text on one line. A value that is never parsed is never rounded. */
export type Members = Map<string, string>;

/** The string that a JSON string spells. */
export const unquote = (json: string): string => (json.includes('\\') ? JSON.parse(json) : json.slice(1, -1));

/** A value as a table's cell holds it: a string without its quotes, anything else as JSON. */
export const plainText = (json: string): string => (json.charCodeAt(0) === QUOTE ? unquote(json) : json);

export const onOneLine = (json: string): string => json.replace(/[\r\n]\s*/g, '');

function endOfString(json: string, start: number): number {
  let end = start;
  let before: number;
  do {
    end = json.indexOf('"', end + 1);
    before = end - 1;
    while (json.charCodeAt(before) === BACKSLASH) before--;
  } while ((end - before) % 2 === 0);
  return end < 0 ? json.length : end + 1;
}

function endOfValue(json: string, start: number): number {
  let depth = 0;
  for (let at = start; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at) - 1;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) depth++;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) {
      if (depth-- === 0) return at;
    } else if (code === COMMA && depth === 0) return at;
  }
  return json.length;
}

/** Cuts the text of a valid JSON object into its members, in their order. */
export function forEachMember(object: string, take: (name: string, value: string) => void): void {
  const json = object.includes('\n') || object.includes('\r') ? onOneLine(object) : object;
  for (let start = json.indexOf('"'); start >= 0; ) {
    const nameEnd = endOfString(json, start);
    const valueStart = json.indexOf(':', nameEnd) + 1;
    const valueEnd = endOfValue(json, valueStart);
    take(unquote(json.slice(start, nameEnd)), json.slice(valueStart, valueEnd).trim());
    start = json.indexOf('"', valueEnd);
  }
}

export function objectText(members: Members): string {
  let text = '';
  for (const [name, value] of members) text += `,${JSON.stringify(name)}:${value}`;
  return `{${text.slice(1)}}`;
}
