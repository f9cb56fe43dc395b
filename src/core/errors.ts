/** A wrong call, config or input file. The message names the place and the fix. Exit 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** The database, the disk or a lock stood in the way. Exit 1. */
export class CannotRunError extends Error {
  override readonly name = 'CannotRunError';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
