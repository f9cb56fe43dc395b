export type SourceKind = 'archive' | 'feed' | 'catalogue';

/** What reading and storing must know of a kind of source. How each kind is planned and judged is in `sync/strategies`. */
export interface KindTraits {
  /** A request names a window of time, so any time can be asked for by itself. */
  readonly hasWindows: boolean;
  /** Its answers cover spans of time, so its records need a time field. */
  readonly coversTime: boolean;
  /** A request is read to its last page. Its total is then evidence, and a stored row that it lacks is missed. */
  readonly isReadToEnd: boolean;
}

export const KIND_TRAITS: Record<SourceKind, KindTraits> = {
  archive: { hasWindows: true, coversTime: true, isReadToEnd: true },
  feed: { hasWindows: false, coversTime: true, isReadToEnd: false },
  catalogue: { hasWindows: false, coversTime: false, isReadToEnd: true },
};
