import type { Phrase } from './command-line.js';

export interface Warning {
  /** A fixed name such as `key_collision`, for scripts. */
  readonly code: string;
  readonly message: string;
  /** What it is about, such as a source or a field. A run gives one warning for each code and subject. */
  readonly subject?: string;
  /** A last sentence that recommends a command. The library adds it to `message` before a caller sees the warning. */
  readonly remedy?: Phrase;
}

/** What a run tells its caller as it goes. No event holds a secret. */
export type ProgressEvent =
  | {
      readonly type: 'progress';
      /** The share of the planned time that has been asked for, from 0 to 1. */
      readonly done: number;
      readonly requests: number;
      readonly rows: number;
    }
  /** `info` is for everyone, `debug` for `--verbose`. */
  | { readonly type: 'log'; readonly level: 'info' | 'debug'; readonly message: string }
  | ({ readonly type: 'warning' } & Warning);

export type Emit = (event: ProgressEvent) => void;
