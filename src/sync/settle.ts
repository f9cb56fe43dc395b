import { isDeepStrictEqual } from 'node:util';
import { group } from 'd3-array';
import type { RefetchRequest, Settled, SettleOptions } from '../store/store.js';
import type { RunContext } from './context.js';
import { strategyOf } from './strategies/index.js';
import { mostAtOnce, sideBySide } from './strategies/side-by-side.js';
import type { Stream } from './stream.js';
import { labelOf } from './stream.js';

/**
 * For each round, how many units are asked for on each side of a row. One is the least, since a source may file a row
 * under the unit next to its own. Where each round finds more changes beside the last, the margin grows to get past them.
 */
const MARGINS = [1, 1, 4, 16, 64, 256];

/** Asks for what amendments and withdrawals need to know, and makes them. `open` is what could not be asked. */
export async function settleRun(
  run: RunContext,
  streams: readonly Stream[],
  options: SettleOptions,
): Promise<Settled & { open: RefetchRequest[] }> {
  let requests = await run.store.refetchRequests(options);
  const wereAny = requests.length > 0;
  for (const [round, margin] of MARGINS.entries()) {
    if (requests.length === 0) break;
    const byStream = group(requests, ({ stream }) => labelOf({ name: stream }));
    const due = streams.filter((stream) => byStream.has(labelOf(stream)) && !run.stopped.has(labelOf(stream)));
    for (const [source, own] of group(due, (stream) => stream.source)) {
      const refetch = (stream: Stream) => {
        const spans = byStream.get(labelOf(stream))?.flatMap(({ span }) => span ?? []) ?? [];
        return strategyOf(source).refetch(run, stream, spans, margin);
      };
      await run.endings.storeAfter(() => sideBySide(own, () => mostAtOnce(run, source), refetch));
    }
    const asked = requests;
    requests = await run.store.refetchRequests(options);
    // Requests that two rounds have left as they were are failing, and a wider window will not help.
    if (round > 0 && isDeepStrictEqual(requests, asked)) break;
  }
  const settled = await run.store.settle(options);
  return { ...settled, open: wereAny ? await run.store.refetchRequests(options) : [] };
}
