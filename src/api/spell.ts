import { type CommandTarget, spellPhrase } from '../core/command-line.js';
import type { ProgressEvent, Warning } from '../core/events.js';

/** The warning as a caller sees it, with its remedy at the end of its message. */
function spellWarning<W extends Warning>({ remedy, ...warning }: W, target: CommandTarget | undefined) {
  return remedy ? { ...warning, message: `${warning.message} ${spellPhrase(remedy, target)}` } : warning;
}

export const spellEvent = (event: ProgressEvent, target: CommandTarget | undefined): ProgressEvent =>
  event.type === 'warning' ? (spellWarning(event, target) as ProgressEvent) : event;

export const spellWarnings = <Result extends { readonly warnings: readonly Warning[] }>(
  result: Result,
  target: CommandTarget | undefined,
): Result => ({ ...result, warnings: result.warnings.map((warning) => spellWarning(warning, target)) });
