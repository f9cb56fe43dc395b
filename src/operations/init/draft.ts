import { dirname, resolve } from 'node:path';
import { loadConfigText } from '../../config/load.js';
import { backfill, type CommandLine } from '../../core/command-line.js';
import { CannotRunError, UsageError } from '../../core/errors.js';
import { Failure } from '../../core/failure.js';
import { dayOf } from '../../core/grid.js';
import { pathText } from '../../records/path.js';
import { createAsker, type Surroundings, TRIAL_ENCODING } from './asker.js';
import { checkConfig } from './check.js';
import { configOf } from './config-of.js';
import { type Doubt, OFFER_MODULE } from './findings.js';
import { type Findings, investigate } from './investigate.js';
import { datasetName, siteName } from './names.js';
import type { Pasted } from './pasted.js';
import { requestOf } from './request.js';
import type { SavedFile } from './saved-file.js';
import { hideSecrets, NO_SECRETS, type Variable } from './secrets.js';
import { writeYaml } from './write-yaml.js';

/** A config that is ready to be written, and what to tell the user about it. */
export interface Draft {
  readonly text: string;
  /** A module to write beside the config. */
  readonly module?: { readonly file: string; readonly text: string };
  readonly dataset: string;
  /** What was found, in words, by topic. */
  readonly found: Readonly<Record<string, string>>;
  readonly unsure: readonly Doubt[];
  readonly variables: readonly Variable[];
  readonly requests: number;
  /** Why the config failed its check. */
  readonly problem: string | null;
  readonly next: CommandLine;
}

function describe({ kind, first, records, layout, window, paging: { pagination }, total, time, key }: Findings) {
  const { format, end, unit } = window?.window ?? {};
  const from = pagination?.start === undefined ? '' : `, from ${pagination.start}`;
  return {
    source: `${kind}, ${first.document.format.toUpperCase()}`,
    records: `${records ?? 'the whole answer'}${layout?.shape ? `, ${layout.shape}` : ''}`,
    ...(window && { dates: `${format}, ${end ? `end ${end}` : `one request a ${unit}`}` }),
    paging: pagination ? `${pagination.type}${from}` : 'none',
    total: total.total ? pathText(total.total) : 'none',
    ...(time && { time: time.name }),
    key: key.map(({ name }) => name).join(', '),
  };
}

function rangeFlags({ span, window }: Findings, now: number): string[] {
  if (!span || !window) return [];
  const last = span.end > now ? [] : ['--to', dayOf(span.end - 1, window.zone)];
  return ['--from', dayOf(span.start, window.zone), ...last];
}

function refusal({ kind, message, details }: Failure, host: string): Error {
  const said = message.replace(/\.$/, '');
  if (kind === 'blocked') {
    const hint = details.byRobots ? '' : " If it works in a browser, give init that request's `--curl` command.";
    return new UsageError(`${host} blocked the request: ${said}.${hint} Nothing was written.`);
  }
  const text = `${host} gave no records: ${said}. Check the URL, or try again. ${OFFER_MODULE} Nothing was written.`;
  return details.retryable && details.status ? new CannotRunError(text) : new UsageError(text);
}

const unreadable = ({ message }: Failure, path: string) =>
  new UsageError(`${path} gave no records: ${message.replace(/\.$/, '')}. ${OFFER_MODULE} Nothing was written.`);

/** Works out a config from a source's answers, and tries it. */
export async function draftFrom(
  pasted: Pasted,
  given: Surroundings,
  onDisk?: { readonly saved: SavedFile; readonly configFile: string },
): Promise<Draft> {
  const saved = onDisk?.saved;
  const request = requestOf(pasted);
  const hidden = saved ? NO_SECRETS : hideSecrets(pasted, request);
  const { redact, variables } = hidden;
  const surroundings: Surroundings = {
    ...given,
    env: { ...given.env, ...hidden.values },
    emit: (event) => given.emit('message' in event ? { ...event, message: redact(event.message) } : event),
  };
  const now = given.clock.now();
  const asker = createAsker(request, hidden, surroundings, saved?.read);
  try {
    const findings = await investigate(asker, request, hidden, now, saved !== undefined);
    const names = { dataset: datasetName(pasted.url, (text) => redact(text) !== text), source: siteName(pasted.url) };
    const config = configOf(names, request, hidden, findings, saved);
    // The check tries all but the choices that are left to the user.
    const columns = findings.columns.map((column) => ({ ...column, open: {} }));
    const encoding = findings.encoding && TRIAL_ENCODING;
    const tried = configOf(names, request, hidden, { ...findings, columns, encoding }, saved);
    const dataset = loadConfigText(
      writeYaml(tried, [], variables),
      'the new config',
      surroundings.env,
      now,
      onDisk && resolve(dirname(onDisk.configFile)),
    );
    const check = await checkConfig(dataset, findings.span, surroundings);
    const unsure = [...findings.doubts, ...check.doubts].map(({ about, text }) => ({ about, text: redact(text) }));
    return {
      text: writeYaml(config, unsure, variables),
      dataset: dataset.name,
      found: describe(findings),
      unsure,
      variables,
      requests: asker.requests() + check.requests,
      problem: check.problem && redact(check.problem),
      next: backfill(...(check.problem ? ['preview'] : []), ...rangeFlags(findings, now)),
    };
  } catch (error) {
    let thrown = error;
    if (error instanceof Failure)
      thrown = saved ? unreadable(error, saved.pathOf(pasted.url.href)) : refusal(error, pasted.url.host);
    if (thrown instanceof Error) thrown.message = redact(thrown.message);
    throw thrown;
  } finally {
    await asker.close();
  }
}
