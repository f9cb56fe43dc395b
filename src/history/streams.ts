/** One source and partition. Each stream has a ledger of its own. */
export interface StreamName {
  readonly source: string;
  /** A partition's `label`. */
  readonly partition: string | null;
}

export interface StoredStream {
  readonly id: number;
  readonly source: number;
  readonly partition: string | null;
  readonly values: Readonly<Record<string, string>>;
}

/** The ids of all the sources and streams that a dataset has ever had. */
export interface StreamIndex {
  readonly sources: readonly { readonly id: number; readonly name: string; readonly rank: number }[];
  readonly streams: readonly StoredStream[];
}

const byId = new WeakMap<StreamIndex['streams'], ReadonlyMap<number, StoredStream>>();

/** Made once for each index, since a dataset may have 100,000 streams. */
export function streamsById({ streams }: StreamIndex): ReadonlyMap<number, StoredStream> {
  const known = byId.get(streams) ?? new Map(streams.map((stream) => [stream.id, stream]));
  byId.set(streams, known);
  return known;
}
