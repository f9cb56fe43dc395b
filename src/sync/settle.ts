import type { RefetchRequest, Settled, SettleOptions } from '../store/store.js';
import type { RunContext } from './context.js';
import { strategyOf } from './strategies/index.js';
import type { Stream } from './stream.js';
import { isSameStream, labelOf } from './stream.js';

const MOST_ROUNDS = 3;

/** Asks for what amendments and withdrawals need to know, and makes them. `open` is what could not be asked. */
export async function settleRun(
  run: RunContext,
  streams: readonly Stream[],
  options: SettleOptions,
): Promise<Settled & { open: RefetchRequest[] }> {
  let requests = await run.store.refetchRequests(options);
  const wereAny = requests.length > 0;
  for (let round = 0; round < MOST_ROUNDS && requests.length > 0; round++) {
    for (const stream of streams.filter((each) => !run.stopped.has(labelOf(each)))) {
      const own = requests.filter((request) => isSameStream(request.stream, stream.name));
      if (own.length > 0)
        await strategyOf(stream.source).refetch(
          run,
          stream,
          own.flatMap(({ span }) => span ?? []),
        );
    }
    requests = await run.store.refetchRequests(options);
  }
  const settled = await run.store.settle(options);
  return { ...settled, open: wereAny ? await run.store.refetchRequests(options) : [] };
}
