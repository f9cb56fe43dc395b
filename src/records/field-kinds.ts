import type { Row } from '../core/row.js';
import { HTML_RAW } from './html-entry.js';
import { XML_RAW } from './xml-entry.js';

export type FieldKind = 'text' | 'a number' | 'true or false' | 'a list' | 'an object';

const DEEPEST = 3;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function kindOf(value: unknown): FieldKind | null {
  if (value === null || value === '') return null;
  if (typeof value === 'string') return 'text';
  if (typeof value === 'number') return 'a number';
  if (typeof value === 'boolean') return 'true or false';
  return Array.isArray(value) ? 'a list' : 'an object';
}

/** The kind of each field that has a value, by its path, as the source sent it. Markup has only the fields of `map`. */
export function fieldKindsOf({ raw, mapped, detail }: Pick<Row, 'raw' | 'mapped' | 'detail'>): Map<string, FieldKind> {
  const kinds = new Map<string, FieldKind>();
  function add(fields: unknown, prefix = '', depth = 1): void {
    for (const [name, value] of isObject(fields) ? Object.entries(fields) : []) {
      const kind = kindOf(value);
      if (kind) kinds.set(prefix + name, kind);
      if (depth < DEEPEST) add(value, `${prefix}${name}.`, depth + 1);
    }
  }
  const sent: unknown = JSON.parse(raw);
  add(isObject(sent) && !(HTML_RAW in sent || XML_RAW in sent) ? sent : JSON.parse(mapped ?? 'null'));
  add(JSON.parse(detail ?? 'null'));
  return kinds;
}
