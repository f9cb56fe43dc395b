import type { Entry } from './entry.js';
import { valueAt } from './path.js';
import { type Fields, fieldOf, isFields, type Value } from './value.js';

/** A JSON value or a CSV row. */
export class DataEntry implements Entry {
  constructor(
    private readonly value: Value,
    readonly rawText?: string,
  ) {}

  at(path: string): Value | undefined {
    const own = isFields(this.value) ? fieldOf(this.value, path) : undefined;
    return own === undefined ? valueAt(this.value, path) : own;
  }

  fields(): Fields {
    const { value } = this;
    if (isFields(value)) return value;
    return Array.isArray(value) ? Object.fromEntries(value.entries()) : { value };
  }

  raw(): Value {
    return this.value;
  }
}
