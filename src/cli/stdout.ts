import { fstatSync, statSync } from 'node:fs';

/** True for `/dev/stdout` and any other name of it. Such an output is written to the stream, with nothing beside it. */
export function isStdout(path: string): boolean {
  try {
    const [named, own] = [statSync(path, { bigint: true }), fstatSync(1, { bigint: true })];
    return named.ino !== 0n && named.ino === own.ino && named.dev === own.dev;
  } catch {
    return false;
  }
}
