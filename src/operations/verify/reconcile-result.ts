/** A current record, with the text of each field. */
export interface ReconciledRecord {
  readonly record_id: number;
  readonly source: string;
  /** An ISO instant. */
  readonly time: string;
  readonly key: Readonly<Record<string, string | null>>;
  readonly fields: Readonly<Record<string, string>>;
}

/** The records that only a later source has, in time for which the first source is final. */
export interface Reconciliation {
  readonly dataset: string;
  readonly records: readonly (ReconciledRecord & {
    /** The first source's record that is most like it, if any is. */
    readonly twin: (ReconciledRecord & { readonly differs_in: readonly string[] }) | null;
  })[];
  readonly withdrawn: number;
}
