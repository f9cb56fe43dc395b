import { parseArgs } from 'node:util';
import { split } from 'shlex';
import { UsageError } from '../../core/errors.js';
import { type Pasted, readUrl } from './pasted.js';

/** The options of curl that take a value, each with its short name. All others are taken for switches. */
const VALUED = `header:H request:X cookie:b user:u user-agent:A referer:e data:d form:F upload-file:T config:K output:o
  max-time:m proxy:x proxy-user:U cookie-jar:c write-out:w dump-header:D cert:E range:r url data-raw data-binary
  data-ascii data-urlencode form-string json oauth2-bearer connect-timeout retry max-redirs cacert key resolve`
  .split(/\s+/)
  .map((entry) => entry.split(':'));

const OPTIONS = {
  ...Object.fromEntries(VALUED.map(([name, short]) => [name, { type: 'string', ...(short && { short }) } as const])),
  get: { type: 'boolean', short: 'G' },
} as const;

const AS_HEADER = new Map(Object.entries({ cookie: 'Cookie', 'user-agent': 'User-Agent', referer: 'Referer' }));
const COPY_AGAIN = 'Copy it again with "Copy as cURL" in the browser\'s network tab';
const START = /^[ \t]*(?:[$>] +)?curl(?:\.exe)?(?=\s)/im;

function refuse(problem: string, fix = COPY_AGAIN): never {
  throw new UsageError(`--curl: ${problem}. ${fix}.`);
}

/** Removes the escapes of Windows cmd, which leaves a command with POSIX quoting. */
function withoutCmdEscapes(command: string): string {
  if (!/^\s*(?:-\S+\s+)*\^"|\s\^\n/.test(command)) {
    return /"\{""/.test(command) ? command.replace(/(?<=[^\s\\])""/g, '\\"') : command;
  }
  return command.replace(/\^(\n\n?|.)/gs, (_, escaped: string) => (escaped[0] === '\n' ? escaped.slice(1) : escaped));
}

function wordsOf(text: string): string[] {
  const lines = text
    .replace(/\r\n?/g, '\n')
    .replace(/^```.*$/gm, '')
    // Editors and chat programs leave blanks after the mark that continues a line, and make indents unbreakable.
    .replace(/([\\^])[ \t\u00a0]+$/gm, '$1')
    .replace(/^[ \u00a0]+/gm, (indent) => ' '.repeat(indent.length));
  const start = START.exec(lines);
  if (!start) return refuse(text.trim() ? 'this is not a curl command' : 'the input is empty');
  const command = lines.slice(start.index + start[0].length);
  if (/(?:^|\s)(?:-\w|--[\w-]+)?\s[‘“]/.test(command.replace(/'[^']*'|"[^"]*"/g, "''")))
    refuse('the command has typographic quotes, as a word processor leaves them');
  let words: string[];
  try {
    words = split(withoutCmdEscapes(command));
  } catch {
    return refuse('a quote is not closed, so the command is cut off');
  }
  if (words.some((word) => /^curl(\.exe)?$/i.test(word)) && words.filter((word) => /^https?:/i.test(word)).length > 1)
    refuse('there are several commands', 'Keep the one that fetches the records');
  const end = words.findIndex((word) => /^(?:[|;&>]|&&|>>)$/.test(word));
  return end < 0 ? words : words.slice(0, end);
}

function dataOf(option: string, value: string): string {
  if (value.startsWith('@') && option !== 'data-raw')
    refuse(`--${option} names a file, which is not read`, 'Put its text in the command');
  if (option !== 'data-urlencode') return value;
  const at = value.indexOf('=') + 1;
  return (at > 1 ? value.slice(0, at) : '') + encodeURIComponent(value.slice(at));
}

/** Reads a command as browsers copy it. Nothing in it is run or expanded, and no message quotes it. */
export function readCurl(text: string): Pasted {
  const { tokens } = parseArgs({ args: wordsOf(text), options: OPTIONS, strict: false, tokens: true });
  const urls: string[] = [];
  const data: string[] = [];
  const headers: [string, string][] = [];
  const given = new Map<string, string>();
  for (const token of tokens) {
    if (token.kind === 'positional') urls.push(token.value);
    if (token.kind !== 'option') continue;
    const { name, value = '' } = token;
    const header = AS_HEADER.get(name);
    given.set(name, value);
    if (name === 'url') urls.push(value);
    else if (name === 'cookie' && value && !value.includes('='))
      refuse('--cookie names a file, which is not read', 'Put the cookies in the command');
    else if (header) headers.push([header, value]);
    else if (name === 'oauth2-bearer') headers.push(['Authorization', `Bearer ${value}`]);
    else if (name === 'json' || name.startsWith('data')) data.push(dataOf(name, value));
    else if (/^(?:form|upload-file|config)/.test(name)) refuse(`--${name} is not supported`, 'Send JSON or a form');
    else if (name === 'header') {
      const [, field, content = ''] = /^([\w!#$%&'*+.^`|~-]+):(.*)$/s.exec(value.trim()) ?? [];
      if (field) headers.push([field, content.trim()]);
    }
  }
  const [address, ...others] = urls.filter((word) => /^https?:\/\//i.test(word));
  if (!address) return refuse('the command has no http:// or https:// URL');
  if (others.length > 0) refuse('the command has several URLs', 'Keep the one that fetches the records');
  // Browsers escape the brackets that curl would take for a range.
  const url = readUrl(address.replace(/\\([[\]{}])/g, '$1'));
  if (given.has('get')) url.search = [url.search.slice(1), ...data.splice(0)].filter(Boolean).join('&');
  const body = data.join('&') || undefined;
  const method = given.get('request')?.toUpperCase() ?? (data.length > 0 ? 'POST' : 'GET');
  if (method !== 'POST' && (method !== 'GET' || body))
    return refuse(
      'only a GET, or a POST with or without a body, can be sent',
      'Copy the request that lists the records',
    );
  return { url, method, headers, body, login: given.get('user') };
}
