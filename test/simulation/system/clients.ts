import type { SourceConfig } from '../../../src/config/dataset.js';
import type { Clock } from '../../../src/core/clock.js';
import type { Budget } from '../../../src/source/http/budget.js';
import type { Send } from '../../../src/source/http/call.js';
import type { HttpClient } from '../../../src/source/http/client.js';
import type { HttpClients } from '../../../src/source/http/clients.js';
import { refusalIn } from '../../../src/source/http/refusal.js';
import { withRetries } from '../../../src/source/http/retry.js';

type Context = Parameters<typeof withRetries>[0];

export type Respond = (url: string) => { readonly status: number; readonly text: string };

/** Clients that ask a function in place of the network. Statuses are read, and requests retried, by the real code. */
export function simulatedClients(respond: Respond, clock: Clock, signal: AbortSignal, budget?: Budget): HttpClients {
  let requests = 0;

  function clientFor(source: SourceConfig): HttpClient {
    const send: Send = async ({ url, answers = [] }, attempt) => {
      await budget?.admit(source, url.host, undefined, signal);
      requests++;
      attempt.started = true;
      const { status, text } = respond(url.href);
      const headers = { 'content-type': text.startsWith('<') ? 'text/html' : 'application/json' };
      const answer = { url: url.href, status, headers, body: Buffer.from(text) };
      const refusal = refusalIn(answer, { source, answers, atOwnOrigin: true, workedBefore: true, redact: String });
      if (refusal) throw refusal;
      return answer;
    };
    const context: Pick<Context, 'source' | 'clock' | 'log' | 'random'> = { source, clock, log() {}, random: () => 0 };
    const fetch = withRetries(context as Context, undefined, send);
    return {
      fetch: ({ url, body, foundAt, ...request }, read) =>
        fetch({ ...request, purpose: 'records', url: new URL(url), signal }, read),
      scroll() {
        throw new Error('No simulated source scrolls');
      },
    };
  }

  return { clientFor, requests: () => requests, random: () => 0, close: async () => {} };
}
