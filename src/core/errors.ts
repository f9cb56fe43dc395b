import { type CommandTarget, type Phrase, spellPhrase } from './command-line.js';

/** An error whose message is written for the user, and may recommend commands. */
export abstract class ExplainedError extends Error {
  readonly #phrase: Phrase | undefined;

  constructor(message?: string | Phrase, options?: ErrorOptions) {
    super(typeof message === 'object' ? spellPhrase(message) : message, options);
    if (typeof message === 'object') this.#phrase = message;
  }

  /** The message, with its commands spelled for a target. */
  messageFor(target: CommandTarget | undefined): string {
    return this.#phrase ? spellPhrase(this.#phrase, target) : this.message;
  }
}

/** A wrong call, config or input file. The message names the place and the fix. Exit 2. */
export class UsageError extends ExplainedError {
  override readonly name = 'UsageError';
}

/** The database, the disk or a lock stood in the way. Exit 1. */
export class CannotRunError extends ExplainedError {
  override readonly name = 'CannotRunError';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
