import { ConfigProblem } from './problem.js';

/** How a value starts that `init` leaves for the user to choose. The choices follow it. */
export const TODO = 'TODO: ';

const entriesOf = (value: unknown): [string, unknown][] =>
  value && typeof value === 'object' ? Object.entries(value) : [];

/** The options of fields that have not been chosen yet. */
export function todosIn(written: unknown): ConfigProblem[] {
  return entriesOf(new Map(entriesOf(written)).get('fields')).flatMap(([name, options]) =>
    entriesOf(options).flatMap(([key, value]) => {
      if (typeof value !== 'string' || !value.startsWith(TODO)) return [];
      const message = `the values that init saw can be read in more than one way. Set \`${key}\` to ${value.slice(TODO.length)}`;
      return [new ConfigProblem(['fields', name, key], message)];
    }),
  );
}
