const NAME = String.raw`cursor(?:\.[\p{L}\p{N}_-]+)+|[\p{L}_][\p{L}\p{N}_]*`;
const DOUBLED = String.raw`(?<=\{)\{[^{}:]*\}\}`;

/**
 * `{name}`, `{name:format}` or `{cursor.part}`. Braces around anything else, as in GraphQL, are text, and so are the
 * doubled braces of `{{name}}`.
 */
export const PLACEHOLDER = new RegExp(String.raw`(?!${DOUBLED})\{(${NAME})(?::([^{}"\s$][^{}"]*))?\}`, 'gu');

/** A placeholder, or `{{name}}`, whose name is in the third group. */
export const PLACEHOLDER_OR_ESCAPE = new RegExp(String.raw`${PLACEHOLDER.source}|\{\{(${NAME})\}\}`, 'gu');

export const BUILT_IN = ['from', 'to', 'n', 'cursor'];

/** `cursor` for `cursor.id`. */
export const baseName = (name: string): string => name.replace(/\..*/, '');

/** Whether a template has the placeholder, whole or as a part of it. */
export const hasPlaceholder = (template: string, name: string): boolean =>
  [...template.matchAll(PLACEHOLDER)].some(([, found = '']) => baseName(found) === name);
