import { createHmac } from 'node:crypto';
import type { SourceConfig } from '../config/dataset.js';
import type { Path } from '../config/schema.js';
import { UsageError } from '../core/errors.js';
import type { Warning } from '../core/events.js';
import { type Entry, readEntry } from './entry.js';
import { isOutsidePath } from './outside.js';
import { pathText } from './path.js';
import { leavesIn, type Replace, redactRaw } from './redact-raw.js';
import { entryOfValue } from './row-maker.js';
import { canonicalText } from './text.js';
import { type Fields, fieldOf } from './value.js';
import { textOf } from './write-json.js';

/** Fewer may all lack a field by chance. */
const ENOUGH_RECORDS = 5;

type FieldPaths = Readonly<Record<string, readonly Path[]>>;

/** HMAC-SHA-256 in hex, of the canonical text, so that two spellings of a value give one hash. */
export const keyedHash = (key: string, text: string): string =>
  createHmac('sha256', key).update(canonicalText(text)).digest('hex');

/** What is left of `path` below `parent`, which is nothing where they are equal. Null if it does not lie there. */
export const below = (path: string, parent: string): string | null =>
  path.startsWith(parent) && /^(?:$|[.[])/.test(path.slice(parent.length)) ? path.slice(parent.length) : null;

/** Applies a source's `redact`. */
export class Redaction {
  /** The hashes that it has made. They are never hashed again, as when a `transform` passes them on. */
  readonly #made = new Set<string>();
  /** The paths that some record had. */
  readonly #found = new Set<string>();
  #records = 0;
  readonly #rules: readonly (readonly [path: string, replace: Replace])[];

  /** `isHashed` tells the values that were stored as hashes. */
  constructor(
    private readonly source: Pick<SourceConfig, 'name' | 'redact' | 'map' | 'detail'>,
    isHashed: (path: string, text: string) => boolean = () => false,
  ) {
    const { drop = [], hash = [], key } = source.redact ?? {};
    const hasher = (path: string) => (text: string) => {
      const hashed = this.#made.has(text) || isHashed(path, text) ? text : keyedHash(String(key), text);
      this.#made.add(hashed);
      return hashed;
    };
    this.#rules = [...hash.map((path) => [path, hasher(path)] as const), ...drop.map((path) => [path, null] as const)];
  }

  /** The path itself, and where it names a field of `map`, the paths that the field is taken from. */
  #pathsInRecord(path: string): string[] {
    const mapped = Object.entries(this.source.map ?? {}).flatMap(([name, paths]) => {
      const rest = below(path, name);
      if (rest === null) return [];
      return paths.map((from) => {
        if (typeof from === 'string') return from + rest;
        throw new UsageError(
          `${this.source.name}: \`redact\` names \`${name}\`, which a pattern cuts from ${from.path}. Name that path in its place.`,
        );
      });
    });
    // A value from outside the record is stored under its whole path.
    const read = Object.values(this.source.map ?? {})
      .flat()
      .map(pathText);
    const inside = read.filter((from) => isOutsidePath(from) && below(from, path) !== null);
    return [...new Set([path, ...mapped, ...inside])];
  }

  /** Throws a `UsageError` where a value would stay. */
  ofEntry(served: Entry): Entry {
    const rules = this.#rules.flatMap(([path, replace]) =>
      this.#pathsInRecord(path).map((at) => [at, replace] as const),
    );
    // An entry's raw form holds values from outside the record only once they have been read.
    for (const path of Object.values(this.source.map ?? {}).flat()) readEntry(served, path);
    this.#records++;
    for (const [path] of this.#rules) {
      if (!this.#found.has(path) && this.#pathsInRecord(path).some((at) => served.at(at) !== undefined))
        this.#found.add(path);
    }
    const entry = entryOfValue(rules.reduce((raw, [path, replace]) => redactRaw(raw, path, replace), served.raw()));
    const isHash = (text: string) => [...text.matchAll(/[0-9a-f]{64}/g)].some(([hash]) => this.#made.has(hash));
    for (const [path, replace] of rules) {
      if (leavesIn(entry.at(path)).every((leaf) => replace && isHash(textOf(leaf)))) continue;
      throw new UsageError(
        `${this.source.name}: \`redact\` cannot take ${path} out of a record. Name the field or element that holds it by a plainer path.`,
      );
    }
    return entry;
  }

  /** A mistyped path would leave its values in the records. One that may be meant for a detail page is not judged. */
  warnings(): Warning[] {
    const { name, detail } = this.source;
    const unused = this.#rules.map(([path]) => path).filter((path) => !this.#found.has(path));
    if (detail || this.#records < ENOUGH_RECORDS || unused.length === 0) return [];
    const message = `${name}: no record of an answer has ${unused.join(' or ')}, which \`redact\` names. Check the path`;
    return [{ code: 'unused_redact', subject: name, message }];
  }

  ofDetail(fields: Fields): Fields {
    return this.ofFields(fields, this.source.detail?.map ?? {});
  }

  /** For fields that `map` has made. A path may name one of them, or a place that one is taken from. */
  ofFields(fields: Fields, map: FieldPaths): Fields {
    let redacted = fields;
    for (const [path, replace] of this.#rules) {
      const mapped = Object.entries(map).flatMap(([name, paths]) =>
        paths.map(pathText).flatMap((from) => {
          const rest = below(from, path) === null ? below(path, from) : '';
          return rest === null || fieldOf(fields, name) === undefined ? [] : name + rest;
        }),
      );
      for (const at of new Set([path, ...mapped])) redacted = redactRaw(redacted, at, replace) as Fields;
    }
    return redacted;
  }
}
