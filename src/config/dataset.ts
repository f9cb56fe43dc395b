import type { Warning } from '../core/events.js';
import type { Span } from '../core/span.js';
import type { Secrets } from './dataset-secrets.js';
import type { KindTraits, SourceKind } from './kinds.js';
import type { FieldOptions, ParsedConfig, ParsedSource } from './schema.js';

export interface Field extends FieldOptions {
  readonly name: string;
}

export interface Partition {
  /** As the ledger shows it: the value, or `a=1, b=2` where there are several names. Null without `partitions`. */
  readonly label: string | null;
  readonly values: Readonly<Record<string, string>>;
  /** The values that the config writes as numbers or booleans. A JSON body sends them so. */
  readonly unquoted?: Readonly<Record<string, number | boolean>>;
  /** The time in which the value exists, where its list says so. */
  readonly lifetime?: Span;
}

/** A dataset or a file whose rows give the values of one or more partition names. */
export interface PartitionList {
  readonly dataset: string | undefined;
  readonly file: string | undefined;
  /** `isNamed` is false where the config gives no `field`, which is then the partition's name. */
  readonly columns: readonly { readonly name: string; readonly field: string; readonly isNamed: boolean }[];
  /** The fields that bound a row's lifetime. */
  readonly since: string | undefined;
  readonly until: string | undefined;
}

/** A dataset that gives partitions their values, and may lack some. */
export interface IncompleteParent {
  readonly name: string;
  readonly wasRun: boolean;
}

export type WrittenPagination = NonNullable<ParsedSource['pagination']>;
type Defaulted = 'type' | 'start' | 'stop_condition' | 'max_pages';
export type Pagination = Omit<WrittenPagination, Defaulted> & {
  readonly [K in Defaulted]-?: NonNullable<WrittenPagination[K]>;
};

/** A source of the config with its defaults filled in. Durations are milliseconds, and sizes bytes. */
export interface SourceConfig
  extends KindTraits,
    Omit<ParsedSource, 'kind' | 'partitions' | 'pagination' | 'since' | 'until' | 'http'> {
  readonly kind: SourceKind;
  /** An archive with `{from}` alone: every window is one unit. */
  readonly filePerUnit: boolean;
  /** `max_pages` is the default, which gives way to an exact total. */
  readonly pagesFollowTotal: boolean;
  /** The config's folder, where `path` and `module` start. */
  readonly folder: string;
  /** The text of `module`. Its functions are in `fetch`, `request` and `transform` once `loadModules` has run it. */
  readonly moduleText: string | undefined;
  /** A hash of `moduleText` and of the config's own functions. It is the same before and after the module has run. */
  readonly codeHash: string | undefined;
  readonly method: 'GET' | 'POST';
  readonly timezone: string;
  /** The config names the zone, for the source or for the dataset. */
  readonly statesTimezone: boolean;
  readonly http: ParsedSource['http'] & { readonly max_body: number };
  /** The config sets `http.max_body`, which then also holds for a body that is read in parts. */
  readonly statesMaxBody: boolean;
  readonly lookback: number | 'auto';
  /** The names under `partitions`, sorted. */
  readonly partitionNames: readonly string[];
  /** With `partitionsFrom`, it is empty until `derivePartitions` has read the data, and may be so then. */
  readonly partitions: readonly Partition[];
  /** The lists whose rows are combined, where any comes from data. */
  readonly partitionsFrom?: {
    readonly written: readonly (readonly Omit<Partition, 'label'>[])[];
    readonly data: readonly PartitionList[];
  };
  /** What was amiss in that data. */
  readonly partitionWarnings?: readonly Warning[];
  readonly incompleteParents?: readonly IncompleteParent[];
  /** Its requests are not known, as there is no config or a variable is unset. It can be read, but not asked. */
  readonly isReadOnly?: boolean;
  readonly pagination: Pagination | null;
  /** From `since` and `until`; infinite where they are not given. */
  readonly lifetime: Span;
  /** A hash of the request with its credentials. The oldest databases have it as their whole fingerprint. */
  readonly fingerprint: string;
}

/** A checked config. */
export interface DatasetConfig extends Omit<ParsedConfig, '$schema' | 'dataset' | 'fields' | 'sources'>, Secrets {
  readonly name: string;
  readonly fields: readonly Field[];
  /** Its requests are not known, as there is no config or a variable is unset. It can be read, but not asked. */
  readonly isReadOnly?: boolean;
  /** In order of precedence: where sources disagree on a record, the first wins. */
  readonly sources: readonly SourceConfig[];
}
