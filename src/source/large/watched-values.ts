import type { SourceConfig } from '../../config/dataset.js';
import { pathText, stepsOf, takesLast } from '../../records/path.js';
import type { Value } from '../../records/value.js';
import type { Document } from '../decode/document.js';

/** The paths that are read from an answer besides its records. */
function watchedPaths({ empty, error, total, cut }: SourceConfig): string[] {
  const signs = [cut ?? []]
    .flat()
    .flatMap((sign) => (typeof sign !== 'string' && 'less_than' in sign ? [sign.path, sign.less_than] : [sign]));
  return [empty && 'path' in empty ? empty.path : [], error ?? [], total ?? [], signs].flat().map(pathText);
}

const rowOf = (path: string) => stepsOf(path)[0]?.index ?? null;

/** A path such as `*.id` or `500.id` needs all rows at once. One of the last row does not. */
export const canWatch = (source: SourceConfig): boolean =>
  watchedPaths(source).every((path) => (rowOf(path) ?? -1) === -1);

/** Finds in the parts of a file what `empty`, `error`, `total` and `cut` would find in the whole. */
export class WatchedValues {
  readonly #paths: readonly string[];
  readonly #values = new Map<string, Value | undefined>();

  constructor(source: SourceConfig) {
    this.#paths = watchedPaths(source);
  }

  add(part: Document): void {
    if (this.#paths.length === 0) return;
    const isTable = part.format === 'csv';
    if (isTable && part.records(undefined)?.length === 0) return;
    for (const path of this.#paths) {
      const known = this.#values.get(path);
      if (isTable) {
        if (rowOf(path) === -1 || !this.#values.has(path)) this.#values.set(path, part.at(path));
      } else if (known === undefined || takesLast(path)) {
        const value = part.at(path);
        if (value !== undefined) this.#values.set(path, value);
      }
    }
  }

  at(path: string): Value | undefined {
    return this.#values.get(path);
  }
}
