import type { Entry } from './entry.js';
import { isOutsidePath, listIn } from './outside.js';
import { ITSELF, valueAt } from './path.js';
import { type Fields, fieldOf, isFields, type Value } from './value.js';

/** A JSON value or a CSV row. */
export class DataEntry implements Entry {
  constructor(private readonly value: Value) {}

  at(path: string): Value | undefined {
    const { value } = this;
    if (!isFields(value)) return valueAt(value, path);
    const own = fieldOf(value, path);
    return own === undefined ? valueAt(listIn(value) ?? value, path) : own;
  }

  fields(): Fields {
    const { value } = this;
    if (!isFields(value)) return Array.isArray(value) ? Object.fromEntries(value.entries()) : { value };
    if (!Object.hasOwn(value, ITSELF)) return value;
    const { [ITSELF]: single = null, ...outside } = value;
    const names = Object.keys(outside);
    return names.length > 0 && names.every(isOutsidePath) ? { value: single, ...outside } : value;
  }

  raw(): Value {
    return this.value;
  }
}
