import { ConfigProblem } from './problem.js';

/** The prefix of a value that `init` leaves for the user to choose. The choices follow it. */
export const TODO = 'TODO: ';

const entriesOf = (value: unknown): [string, unknown][] =>
  value && typeof value === 'object' ? Object.entries(value) : [];

/** The options of fields and sources that have not been chosen yet. */
export function todosIn(written: unknown): ConfigProblem[] {
  const sections = entriesOf(written).filter(([section]) => section === 'fields' || section === 'sources');
  return sections.flatMap(([section, members]) =>
    entriesOf(members).flatMap(([name, options]) =>
      entriesOf(options).flatMap(([key, value]) => {
        if (typeof value !== 'string' || !value.startsWith(TODO)) return [];
        const message = `what init saw can be read in more than one way. Set \`${key}\` to ${value.slice(TODO.length)}`;
        return [new ConfigProblem([section, Array.isArray(members) ? Number(name) : name, key], message)];
      }),
    ),
  );
}
