import { fstatSync, statSync } from 'node:fs';

/** Whether a path is `/dev/stdout` or another name for it. The output then goes to the stream, and no summary is printed there. */
export function isStdout(path: string): boolean {
  try {
    const [named, own] = [statSync(path, { bigint: true }), fstatSync(1, { bigint: true })];
    return named.ino !== 0n && named.ino === own.ino && named.dev === own.dev;
  } catch {
    return false;
  }
}
