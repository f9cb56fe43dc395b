import type { DatasetConfig, SourceConfig } from '../config/dataset.js';
import type { Path } from '../config/schema.js';
import type { Row } from '../core/row.js';
import { readEntry } from './entry.js';
import { pathText } from './path.js';
import { entryOfRaw, recordOf } from './row-maker.js';
import { fieldOf } from './value.js';

const describePath = (path: Path) => (typeof path === 'string' ? path : `${pathText(path)} with /${path.pattern}/`);

/** Finds the paths in a source's `map` and `detail.map` that no record has, which usually means a typo. */
export class PathSearch {
  private readonly listed: Map<string, readonly Path[]>;
  private readonly detailed: Map<string, readonly Path[]>;
  private sawDetail = false;

  constructor({ fields, deleted }: DatasetConfig, { map = {}, detail, partitionNames }: SourceConfig) {
    // Records may lack an optional field, a field that a partition fills in, and the `deleted` flag.
    const mayLack = (name: string) =>
      name === deleted?.field ||
      partitionNames.includes(name) ||
      fields.some((field) => field.name === name && field.optional);
    const required = (paths: typeof map) => new Map(Object.entries(paths).filter(([name]) => !mayLack(name)));
    this.listed = required(map);
    this.detailed = required(detail?.map ?? {});
  }

  get isDone(): boolean {
    return this.listed.size + this.detailed.size === 0;
  }

  see(row: Pick<Row, 'raw' | 'mapped' | 'detail'>): void {
    const entry = entryOfRaw(row.raw);
    // A pattern that does not match gives null, while a plain path may lead to a null that the source wrote.
    const leadsSomewhere = (path: Path) => {
      const value = readEntry(entry, path);
      return value !== undefined && (value !== null || typeof path === 'string' || entry.at(path.path) === null);
    };
    for (const [name, paths] of this.listed) if (paths.some(leadsSomewhere)) this.listed.delete(name);
    if (row.detail === null || row.detail === '{}') return;
    this.sawDetail = true;
    const record = recordOf(row);
    for (const name of this.detailed.keys()) if ((fieldOf(record, name) ?? null) !== null) this.detailed.delete(name);
  }

  /** A sentence for each field that none of the rows had. */
  misfits(): string[] {
    const describe = (what: string, key: string, lacking: Map<string, readonly Path[]>) =>
      [...lacking].map(
        ([name, paths]) =>
          `no ${what} has ${paths.map(describePath).join(' or ')}, which \`${key}\` gives for \`${name}\`. Correct the path, or give the field \`optional: true\` under \`fields\``,
      );
    return [
      ...describe('record', 'map', this.listed),
      ...(this.sawDetail ? describe('detail page', 'detail.map', this.detailed) : []),
    ];
  }
}
