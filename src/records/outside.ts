import { isOutsidePath } from '../config/values.js';
import { ITSELF } from './path.js';
import { type Fields, isFields, type Value } from './value.js';

/*
 * A value that `map` takes from outside a record is kept in the record, as a field named by its path. So a stored row
 * can be derived again without the answer that it came in.
 */

export const KEY = '$key';
export const INDEX = '$index';
export const TOP = '$.';
export const UP = '../';

export { isOutsidePath };

/** The record with the values from outside it. A list's items are then named by position, and a single value `.`. */
export function withOutside(record: Value, outside: Fields): Value {
  if (Object.keys(outside).length === 0) return record;
  if (isFields(record)) return { ...record, ...outside };
  return { ...(Array.isArray(record) ? Object.fromEntries(record.entries()) : { [ITSELF]: record }), ...outside };
}

/** The list that `withOutside` made these fields from, if it did. */
export function listIn(fields: Fields): Value[] | undefined {
  if (!Object.hasOwn(fields, '0')) return undefined;
  const all = Object.entries(fields);
  const own = all.filter(([name]) => !isOutsidePath(name));
  const wasList = own.length < all.length && own.every(([name], index) => name === String(index));
  return wasList ? own.map(([, item]) => item) : undefined;
}

/** A path that is read from the top of an answer may start with `$.` too, unless the answer has a field `$`. */
export const fromTop = (root: Value, path: string): string =>
  path.startsWith(TOP) && !(isFields(root) && Object.hasOwn(root, '$')) ? path.slice(TOP.length) : path;
