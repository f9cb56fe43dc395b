import { text } from '../../index.js';

export type Level = 'debug' | 'info' | 'warn' | 'error';

/** A line for stderr, with its control characters escaped. `code` is a warning's. */
export function logLine(level: Level, message: string, isJson: boolean, code?: string): string {
  if (isJson) return text.harmlessJson(JSON.stringify({ time: new Date().toISOString(), level, code, message }));
  const prefix = { debug: '', info: '', warn: `warning ${code}: `, error: 'backfill: ' }[level];
  return text.harmless(prefix + message);
}
