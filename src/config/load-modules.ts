import { formatDuration, SECOND } from '../core/duration.js';
import { messageOf, UsageError } from '../core/errors.js';
import { settleWithin, TimeLimitError } from '../core/time-limit.js';
import { fetchesByCode } from './check-origin.js';
import type { DatasetConfig, SourceConfig } from './dataset.js';
import { FUNCTION_NAMES, modulePath, placeOfError, placeOfFunction } from './module-file.js';

type Exports = Record<string, unknown>;

/** A short `http.timeout` must not fail a module whose imports take a moment to compile. */
const LEAST_TIME_TO_LOAD = 10 * SECOND;

/** Runs each source's module, and gives the config with their functions in its sources. Throws a `UsageError`. */
export async function loadModules(dataset: DatasetConfig): Promise<DatasetConfig> {
  const byFile = new Map<string, Exports>();
  const sources: SourceConfig[] = [];
  for (const source of dataset.sources) {
    const { module, folder } = source;
    let loaded = source;
    if (module) {
      const file = modulePath(folder, module);
      const exports = byFile.get(file) ?? (await runModule(source, file));
      byFile.set(file, exports);
      loaded = withFunctions(source, exports);
    }
    checkFetch(loaded);
    sources.push(loaded);
  }
  return { ...dataset, sources };
}

/** Runs the text that the fingerprint was made from, so that the two agree even if the file has changed since. */
async function runModule(source: SourceConfig, filename: string): Promise<Exports> {
  const { name, module, moduleText, http } = source;
  if (moduleText === undefined) {
    throw new UsageError(`Source "${name}": cannot read the module ${module}. It is looked for at ${filename}.`);
  }
  const { createJiti } = await import('jiti');
  const jiti = createJiti(filename, { fsCache: false, moduleCache: false, interopDefault: false });
  const limit = Math.max(http.timeout, LEAST_TIME_TO_LOAD);
  try {
    const run = () => jiti.evalModule(moduleText, { filename, async: true, forceTranspile: true });
    const exports = (await settleWithin(limit, run)) as Exports | null;
    return { ...(exports?.default as Exports | undefined), ...exports };
  } catch (error) {
    if (error instanceof TimeLimitError) {
      throw new UsageError(`${module} did not load in ${formatDuration(limit)}. Move slow work into its functions.`);
    }
    const [cause = ''] = messageOf(error).split('\n');
    const place = placeOfError(source, error) ?? placeOfImport(source, cause);
    throw new UsageError(`${place}: the module does not load: ${cause.trim().replace(/\.$/, '')}.`);
  }
}

/** An import that is not found has no line in its stack, but its message quotes the name. */
function placeOfImport({ module, moduleText = '' }: SourceConfig, cause: string): string | undefined {
  const [, name] = /Cannot find \w+ '([^']+)'/.exec(cause) ?? [];
  const index = moduleText.split('\n').findIndex((line) => line.split(/['"]/).includes(name ?? '\n'));
  return index < 0 ? module : `${module}, line ${index + 1}`;
}

function withFunctions(source: SourceConfig, exports: Exports): SourceConfig {
  const names = FUNCTION_NAMES.filter((name) => exports[name] !== undefined);
  if (names.length === 0) {
    const others = Object.keys(exports).join(', ') || 'nothing';
    throw new UsageError(
      `${source.module}, line 1: it exports ${others}. Export a function named fetch, request or transform.`,
    );
  }
  for (const name of names) {
    const place = placeOfFunction(source, name);
    if (typeof exports[name] !== 'function') throw new UsageError(`${place}: \`${name}\` is not a function.`);
    if (source[name]) throw new UsageError(`${place}: the config has a \`${name}\` function too. Keep one.`);
  }
  return { ...source, ...Object.fromEntries(names.map((name) => [name, exports[name]])) };
}

function checkFetch(source: SourceConfig): void {
  const { name, module, fetch, path } = source;
  if (fetch && !fetchesByCode(source)) {
    throw new UsageError(
      `${placeOfFunction(source, 'fetch')}: \`fetch\` takes the place of \`${path ? 'path' : 'url_template'}\`, and source "${name}" has both. Keep one.`,
    );
  }
  if (!fetch && fetchesByCode(source)) {
    throw new UsageError(
      `${module}, line 1: it does not export \`fetch\`. Export it, or give source "${name}" a \`url_template\` or \`path\`.`,
    );
  }
}
