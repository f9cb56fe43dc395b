import { isFields } from '../records/value.js';
import { ConfigProblem } from './problem.js';

/** How a value starts that `init` leaves for the user to choose. The choices follow it. */
export const TODO = 'TODO: ';

/** The options of fields that have not been chosen yet. */
export function todosIn(written: unknown): ConfigProblem[] {
  const fields = isFields(written) && isFields(written.fields) ? written.fields : {};
  return Object.entries(fields).flatMap(([name, options]) =>
    Object.entries(isFields(options) ? options : {}).flatMap(([key, value]) => {
      if (typeof value !== 'string' || !value.startsWith(TODO)) return [];
      const message = `the values that init saw can be read in more than one way. Set \`${key}\` to ${value.slice(TODO.length)}`;
      return [new ConfigProblem(['fields', name, key], message)];
    }),
  );
}
