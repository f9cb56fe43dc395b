/** Thrown to stop `JSON.stringify` at an exact number, because Node 20 cannot write a number from its digits. */
export const NEEDS_EXACT_WRITER = new Error('an exact number must be written with stringifyJson');

/** A JSON number that a double would round. */
export class ExactNumber {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }

  toJSON(): never {
    throw NEEDS_EXACT_WRITER;
  }
}

/** What every format is decoded into. */
export type Value = null | boolean | number | string | ExactNumber | Value[] | Fields;

export interface Fields {
  [name: string]: Value;
}

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);

/** An object's own field. Inherited properties such as `constructor` are ignored. */
export const fieldOf = (fields: Fields, name: string): Value | undefined =>
  Object.hasOwn(fields, name) ? fields[name] : undefined;

/** Sets a field of any name. Plain assignment to `__proto__` would set the prototype. */
export function setField(fields: Fields, name: string, value: Value): void {
  if (name !== '__proto__') fields[name] = value;
  else Object.defineProperty(fields, name, { value, enumerable: true, writable: true, configurable: true });
}

export function isBlank(value: Value | undefined): boolean {
  if (typeof value === 'string') return value.trim() === '';
  if (isFields(value)) return Object.keys(value).length === 0;
  return value === undefined || value === null || (Array.isArray(value) && value.length === 0);
}
