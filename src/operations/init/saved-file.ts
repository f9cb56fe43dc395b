// A file on disk is investigated like a URL, whose path is the file's from the config's folder.
import { existsSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { dirname, relative, resolve, sep } from 'node:path';
import { messageOf } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import type { HttpAnswer } from '../../source/http/client.js';
import { answerIn } from '../../source/large/disk-answer.js';
import type { Pasted } from './pasted.js';

export interface SavedFile {
  readonly pasted: Pasted;
  /** Gives what `use` makes of the file that a trial request names. Of one over `small` bytes, `body` is only the start. */
  read<T>(url: string, small: number, use: (answer: HttpAnswer) => Promise<T>): Promise<T>;
  /** The `path` that a URL template stands for. */
  pathOf(template: string): string;
}

/** It only makes the path a URL. No request is sent. */
const ORIGIN = 'http://localhost';

/** Null where `given` names no file. */
export function savedFile(given: string, configFile: string): SavedFile | null {
  if (/^https?:\/\//i.test(given) || !existsSync(given)) return null;
  const folder = dirname(resolve(configFile));
  const steps = relative(folder, resolve(given)).split(sep);
  const up = '../'.repeat(steps.filter((step) => step === '..').length);
  const down = steps.filter((step) => step !== '..').map(encodeURIComponent);
  const pathOf = (url: string) => up + decodeURIComponent(url.slice(ORIGIN.length + 1));
  return {
    pasted: { url: new URL(`${ORIGIN}/${down.join('/')}`), method: 'GET', headers: [] },
    pathOf,
    async read(url, small, use) {
      let handle: FileHandle | undefined;
      try {
        handle = await open(resolve(folder, pathOf(url)));
        return await use(await answerIn(handle, url, (await handle.stat()).size, small));
      } catch (error) {
        throw (error as NodeJS.ErrnoException).syscall ? new Failure('failed', messageOf(error)) : error;
      } finally {
        await handle?.close();
      }
    },
  };
}
