/** Takes one of `url`, `curl` and `preset`. */
export interface InitChoices {
  /** A request that gives some records, or a file on disk. */
  readonly url?: string | undefined;
  /** A file with a curl command, or `-` for stdin. */
  readonly curl?: string | undefined;
  readonly preset?: string | undefined;
  /** Write a module to start from, and ask the source nothing. */
  readonly module?: boolean | undefined;
  /** The file to write. Default: `backfill.yaml`. */
  readonly config?: string | undefined;
  /** Replace the config that is there. */
  readonly force?: boolean | undefined;
}
