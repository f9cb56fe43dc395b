import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import { loadConfig } from '../../config/load.js';
import { Failure } from '../../core/failure.js';
import type { Span } from '../../core/span.js';
import { quoteFor } from '../../source/answer-values.js';
import { WrongEncoding } from '../../source/decode/charset.js';
import { type BodyOptions, bodiesOf, decode } from '../../source/decode/decode.js';
import { type Document, noAnswer } from '../../source/decode/document.js';
import { binaryFormatOf } from '../../source/decode/formats.js';
import type { HttpAnswer, HttpRequest } from '../../source/http/client.js';
import { createHttpClients, type HttpClientsOptions } from '../../source/http/clients.js';
import { packingOf } from '../../source/large/members.js';
import { sizeLimitsOf, tooLarge } from '../../source/large/size-limits.js';
import { Spool } from '../../source/large/spool.js';
import type { Position } from '../../source/paginate/pattern.js';
import { pageRequest } from '../../source/request.js';
import { mayBeBulk, sampleOfBulk } from './bulk-sample.js';
import { asText, type PaginationKeys, type WindowKeys } from './findings.js';
import { type ParsedRequest, type Slot, templateOf } from './request.js';
import type { SavedFile } from './saved-file.js';
import type { HiddenSecrets } from './secrets.js';

export type Surroundings = Pick<HttpClientsOptions, 'clock' | 'env' | 'emit' | 'signal'>;

/** The pasted request with some of it changed, in the terms of a config. */
export interface TrialRequest {
  readonly slots?: readonly Slot[];
  readonly dates?: {
    readonly slots: readonly Slot[];
    readonly window: WindowKeys;
    readonly zone: string;
    readonly span: Span;
  };
  readonly pagination?: PaginationKeys | undefined;
  readonly position?: Position;
  /** The page that gave the position. */
  readonly after?: TrialAnswer;
  /** Send it although it has been answered before. */
  readonly again?: boolean;
}

export interface TrialAnswer {
  readonly answer: HttpAnswer;
  readonly document: Document;
  readonly unpack: 'zip' | 'gzip' | undefined;
}

export interface Asker {
  /** Sends a request and decodes the answer. Throws a `Failure` if either fails. */
  look(question: TrialRequest): Promise<TrialAnswer>;
  /**
   * As `look`, but returns the `Failure` if the source refuses this request. Other failures, such as an outage, are
   * thrown.
   */
  attempt(question: TrialRequest): Promise<TrialAnswer | Failure>;
  /** Whether an answer was not UTF-8 and named no other charset. */
  lacksEncoding(): boolean;
  requests(): number;
  close(): Promise<void>;
}

/**
 * The charset used while the real one is unknown. It decodes any bytes, so the answer's structure can still be read.
 */
export const TRIAL_ENCODING = 'windows-1252';

/** Whether the source refused this very request. A busy or unreachable one says nothing about it. */
const isRefusal = ({ kind, details: { status, retryable } }: Failure) =>
  kind === 'too_large' || (kind === 'failed' && (status === 500 || !retryable));

const caught = (accepts: (failure: Failure) => boolean) => (error: unknown) => {
  if (error instanceof Failure && accepts(error)) return error;
  throw error;
};

/** An answer, and of a bulk file its first records or why they cannot be read. */
interface Received {
  readonly answer: HttpAnswer;
  readonly sample: Document | Failure | undefined;
}

/** Sends init's trial requests. Each is built from a config as in a run, so what works here works in a run. */
export function createAsker(
  request: ParsedRequest,
  hidden: HiddenSecrets,
  surroundings: Surroundings,
  readFile?: SavedFile['read'],
): Asker {
  const load = ({ slots = [], dates, pagination }: TrialRequest): [DatasetConfig, SourceConfig] => {
    const source = {
      name: 'init',
      ...templateOf(request, [...hidden.slots, ...slots, ...(dates?.slots ?? [])]),
      window: dates?.window,
      pagination: asText(pagination),
      http: { ...hidden.http, retries: 2 },
    };
    const config = { dataset: 'init', timezone: dates?.zone, key: 'at', time: 'at', fields: { at: 'timestamp' } };
    const dataset = loadConfig({ ...config, sources: [source] }, surroundings.env, surroundings.clock.now());
    return [dataset, dataset.sources[0] as SourceConfig];
  };
  const [dataset, pasted] = load({});
  const clients = createHttpClients({ ...surroundings, dataset });
  const client = clients.clientFor(pasted);
  const quote = (text: string) => quoteFor(dataset)(hidden.redact(text.slice(0, 1 << 16)));
  const limits = sizeLimitsOf(pasted);
  const answers = new Map<string, Promise<Received>>();
  let lacksEncoding = false;

  const optionsFor = ({ body }: HttpAnswer): BodyOptions => ({
    unpack: binaryFormatOf(body) ? undefined : packingOf(body),
    maxBytes: limits.held,
    quote,
  });

  /** Where the bytes are not UTF-8, it reads them again in the trial encoding. */
  const inAnyEncoding = <T>(answer: HttpAnswer, read: (answer: HttpAnswer, options: BodyOptions) => Promise<T>) =>
    read(answer, optionsFor(answer)).catch((error: unknown) => {
      if (!(error instanceof WrongEncoding)) throw error;
      lacksEncoding = true;
      return read(answer, { ...optionsFor(answer), encoding: TRIAL_ENCODING });
    });

  /** Takes from an answer's file what is needed, since the file is closed afterwards. */
  async function receive(answer: HttpAnswer): Promise<Received> {
    const { file, ...start } = answer;
    const sample = await inAnyEncoding(answer, sampleOfBulk).catch(caught(() => true));
    if (sample || !file) return { answer: start, sample };
    if (file.size > limits.held) throw tooLarge(limits.held);
    return { answer: { ...start, body: await file.read(0, file.size) }, sample };
  }

  function fetch(http: HttpRequest): Promise<Received> {
    const spool = new Spool();
    const takes = (start: HttpAnswer) => mayBeBulk(start, optionsFor(start));
    return client.fetch({ ...http, overflow: { spool, limits, takes } }, receive).finally(() => spool.close());
  }

  function send(question: TrialRequest): Promise<Received> {
    const { dates, pagination, after } = question;
    const [, source] = load(question);
    const http = pageRequest(
      source,
      { span: dates?.span ?? null, partition: { label: null, values: {} } },
      question.position ?? { cursor: pagination?.first_cursor },
      after && { url: after.answer.url, isHtml: after.document.format === 'html' },
    );
    const name = JSON.stringify([http.url, http.body, question.again]);
    const answer = answers.get(name) ?? readFile?.(http.url, limits.small, receive) ?? fetch(http);
    answers.set(name, answer);
    return answer;
  }

  async function read({ answer, sample }: Received): Promise<TrialAnswer> {
    const { unpack } = optionsFor(answer);
    if (sample instanceof Failure) throw sample;
    if (sample) return { answer, unpack, document: sample };
    const [body] = await inAnyEncoding(answer, bodiesOf);
    if (!body) throw noAnswer('the answer holds no file');
    // The decoder takes any unrecognised text for CSV, so this checks that it looks like a table.
    if (body.format === 'csv' && !/[,;\t|].*[\r\n]+./.test(body.text.slice(0, 1 << 14)))
      throw noAnswer(`the answer is no JSON, XML, HTML or table: ${quote(body.text) || 'it is empty'}`);
    return { answer, unpack, document: decode(body, { url: answer.url, quote, columns: [] }) };
  }

  return {
    look: async (question) => read(await send(question)),
    async attempt(question) {
      const answer = await send(question).catch(caught(isRefusal));
      return answer instanceof Failure ? answer : read(answer).catch(caught(() => true));
    },
    lacksEncoding: () => lacksEncoding,
    requests: clients.requests,
    close: clients.close,
  };
}
