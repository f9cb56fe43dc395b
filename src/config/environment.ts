import { ConfigProblem, type KeyPath } from './problem.js';

export type Environment = Readonly<Record<string, string | undefined>>;

const VARIABLE = /\$(\$?)\{(\w+)(?::-([^}]*))?\}/g;

/** Escapes a text so that `expandVariables` leaves it unchanged. */
export const escapeVariables = (text: string): string => text.replace(VARIABLE, (whole) => `$${whole}`);

/** The variables in a text that are not set and have no default, with where each stands. */
export const unsetIn = (text: string, env: Environment): { name: string; index: number }[] =>
  [...text.matchAll(VARIABLE)].flatMap(({ 1: escaped, 2: name = '', 3: fallback, index }) =>
    escaped || fallback !== undefined || env[name] !== undefined ? [] : [{ name, index }],
  );

/** Fills in `${NAME}` and `${NAME:-default}`, and gives the values that were taken from the environment. */
export function expandVariables(config: unknown, env: Environment): { expanded: unknown; used: Map<string, string> } {
  const used = new Map<string, string>();
  const expand = (value: unknown, place: KeyPath): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => expand(item, [...place, index]));
    if (value !== null && typeof value === 'object') {
      // A key with nothing after it is a key left out, except in a request's body and a module's options.
      const entries = Object.entries(value).filter(
        ([, item]) => item !== null || place.includes('body') || place.includes('options') || place.at(-1) === 'fields',
      );
      return Object.fromEntries(entries.map(([key, item]) => [key, expand(item, [...place, key])]));
    }
    if (typeof value !== 'string') return value;
    return value.replace(VARIABLE, (whole, escaped: string, name: string, fallback?: string) => {
      if (escaped) return whole.slice(1);
      const found = env[name];
      if (found) used.set(name, found);
      const result = found || (fallback ?? found);
      if (result !== undefined) return result;
      throw new ConfigProblem(
        place,
        `the environment variable ${name} is not set. Set it, or write \${${name}:-default}`,
      );
    });
  };
  return { expanded: expand(config, []), used };
}
