import { createRedactor, SECRET } from '../../config/secrets.js';

/** Some sites set a new cookie with every answer. */
const MOST_REMEMBERED = 200;

/** Adds the tokens and cookies that servers give out during a run to the config's own secrets. */
export function createLearningRedactor(redactConfigured: (text: string) => string) {
  const learned = new Set<string>();
  let redactLearned: ((text: string) => string) | undefined;
  return {
    learnSecret(value: string): void {
      const known = learned.delete(value);
      learned.add(value);
      if (known) return;
      if (learned.size > MOST_REMEMBERED) learned.delete(learned.values().next().value ?? '');
      redactLearned = undefined;
    },
    redact(text: string): string {
      redactLearned ??= createRedactor([...learned].map((value) => [value, SECRET]));
      return redactLearned(redactConfigured(text));
    },
  };
}
