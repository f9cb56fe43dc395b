import type { ProjectCall } from './dataset-access.js';
import type { WatchOptions } from './types.js';

/** In a project, each record names its dataset, and a failure of the caller's own output ends the watch of all. */
export function watchInProject(options: WatchOptions, name: string, call: ProjectCall): WatchOptions {
  const { write, onRecord } = options;
  async function output(deliver: () => unknown): Promise<void> {
    try {
      await deliver();
    } catch (error) {
      call.hasOutputFailed = true;
      throw error;
    }
  }
  const named = (lines: string) => lines.replace(/\}\n/g, `,"_dataset":"${name}"}\n`);
  return {
    ...options,
    write: write && ((lines) => output(() => write(named(String(lines))))),
    onRecord: onRecord && ((record) => output(() => onRecord({ ...record, _dataset: name }))),
  };
}
