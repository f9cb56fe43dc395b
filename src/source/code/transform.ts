import type { SourceConfig } from '../../config/dataset.js';
import { awaitWithin, callWithin } from '../../core/time-limit.js';
import { failureOf, isRecord, kindOf, wrongShape } from './faults.js';

/**
 * What a source's `transform` makes of each record. Throws a `Failure` if it throws or hangs, and a `UsageError` for a
 * wrong shape. `redact` takes secrets out of what it throws.
 */
export async function transformRecords(
  source: SourceConfig,
  records: readonly unknown[],
  redact: (text: string) => string = (text) => text,
): Promise<object[][]> {
  const transform = source.transform as (record: unknown) => unknown;
  const { timeout } = source.http;
  const results: unknown[] = [];
  // Starting a time limit costs more than most calls, so one limit covers all calls up to the next promise.
  const runToPromise = () => {
    while (results.length < records.length) {
      const result = transform(records[results.length]);
      if (result instanceof Promise) return result;
      results.push(result);
    }
    return undefined;
  };
  try {
    while (results.length < records.length) {
      const pending = callWithin(timeout, runToPromise);
      if (pending) results.push(await awaitWithin(timeout, pending));
    }
  } catch (error) {
    throw failureOf(source, 'transform', error, redact);
  }
  return results.map((result) => {
    if (result === null) return [];
    const list: unknown[] = Array.isArray(result) ? result : [result];
    const wrong = list.findIndex((item) => !isRecord(item) && !Array.isArray(item));
    if (wrong < 0) return list as object[];
    const given = Array.isArray(result) ? `a list with ${kindOf(list[wrong])} in it` : kindOf(result);
    throw wrongShape(source, 'transform', given, 'a record, a list of records, or null to drop the record');
  });
}
