// The text of `--message`. The template is the user's and may hold markup; a record's values may not.
import { UsageError } from '../../core/errors.js';
import { createSplitter, type Members, plainText } from '../export/json-members.js';

/** Discord's limit, which is the lowest of the common chat services. */
const MOST_CHARACTERS = 2000;
const LONGEST_TEMPLATE = 1000;
const ZERO_WIDTH_SPACE = '\u200B';
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
/** Slack has no escape for these, so they are replaced by characters that look alike. */
const LOOKALIKES: Record<string, string> = { '*': '∗', _: '＿', '~': '∼', '`': 'ˋ', '|': '∣' };
const MARKUP = /[*~`]|\|(?=\|)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;
const MENTION = /(?<![\p{L}\p{N}/])@(?=\S)|@(?=everyone|here)/giu;
const WEB_ADDRESS = /(https?:\/\/[\w\-.~:/?#@!$&+,;=%]+)/;

export interface MessageTemplate {
  /** One more than the fields, which stand between them. */
  readonly literals: readonly string[];
  readonly fields: readonly string[];
}

export function parseTemplate(template: string): MessageTemplate {
  if (template.trim() === '' || template.length > LONGEST_TEMPLATE)
    throw new UsageError(`--message: write 1 to ${LONGEST_TEMPLATE} characters, such as '{title}: {price}'.`);
  const literals = [''];
  const fields: string[] = [];
  for (const [token, field] of template.matchAll(/\{\{|\}\}|\{([^{}]+)\}|[^{}]+|[{}]/g)) {
    if (token === '{' || token === '}')
      throw new UsageError(
        `--message has a stray "${token}". Write a field as {title}, and a brace as ${token}${token}.`,
      );
    if (field === undefined)
      literals.push(literals.pop() + (token === '{{' || token === '}}' ? token.slice(1) : token));
    else {
      fields.push(field.trim());
      literals.push('');
    }
  }
  return { literals, fields };
}

/** One line that mentions nobody, has no markup, and hides no link behind other words. A bare address keeps working. */
export const escapeForChat = (text: string): string =>
  text
    .replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ')
    .replace(/\p{Bidi_Control}/gu, '')
    .split(WEB_ADDRESS)
    .map((part, index) => (index % 2 ? part : part.replace(MARKUP, (mark) => LOOKALIKES[mark] ?? mark)))
    .join('')
    .replace(MENTION, `@${ZERO_WIDTH_SPACE}`)
    .replace(/\](?=[(:]|$)/g, `]${ZERO_WIDTH_SPACE}`)
    .replace(/[&<>]/g, (character) => ENTITIES[character] ?? character);

/** A field's JSON text. A name with dots that the record lacks is a path into it. */
function valueAt({ names, values }: Members, field: string): string | undefined {
  if (names.includes(field)) return values[names.lastIndexOf(field)];
  const [first = '', ...rest] = field.split('.');
  const inner = values[names.lastIndexOf(first)];
  return inner?.startsWith('{') ? valueAt(createSplitter()([inner]), rest.join('.')) : undefined;
}

/** Cuts neither an entity nor a surrogate pair in two. */
const shorten = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/&[a-z]*$|\p{Surrogate}$/u, '')}…`;

/** Where the message would be too long, its longest values are cut, so that the short ones and the template stay whole. */
export function fillTemplate({ literals, fields }: MessageTemplate, record: Members): string {
  const values = fields.map((field) => {
    const json = valueAt(record, field) ?? 'null';
    return json === 'null' ? '' : escapeForChat(plainText(json));
  });
  let room = MOST_CHARACTERS - literals.join('').length;
  const shortestFirst = [...values.entries()].sort(([, a], [, b]) => a.length - b.length);
  for (const [done, [index, value]] of shortestFirst.entries()) {
    const fitted = shorten(value, Math.floor(room / (values.length - done)));
    values[index] = fitted;
    room -= fitted.length;
  }
  const text = literals.map((literal, index) => literal + (values[index] ?? '')).join('');
  // Chat services refuse an empty text, and a refused message would hold up all behind it.
  return text.trim() === '' ? '(empty)' : text;
}
