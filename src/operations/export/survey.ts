// Most formats name their columns before the first record, but a field may first appear in the last one.
import type { Members } from './json-members.js';
import type { Chunks, ResetOutput, Table, TableColumn } from './table.js';

/** A few megabytes of records. */
const SAMPLE_BATCHES = 12;

type Batch = readonly Members[];

/** Finds the columns of the records that it is shown. */
export interface Survey<Column> {
  see(batch: Batch): void;
  /** Reads the whole table in a quicker way than by showing every record. */
  seeAll?(): Promise<void>;
  /** Those that fit all records so far. */
  columns(): Column[];
}

/** The table's own columns, and between them the other fields in the order in which they first appear. */
export function surveyOfNames(table: Table): Required<Survey<TableColumn>> {
  const known = new Set([...table.leading, ...table.trailing].map(({ name }) => name));
  const others: TableColumn[] = [];
  let last: readonly string[] = [];
  function note(names: readonly string[]): void {
    if (names === last) return;
    last = names;
    for (const name of names) {
      if (!known.has(name)) others.push({ name });
      known.add(name);
    }
  }
  return {
    see(batch) {
      for (const { names } of batch) note(names);
    },
    async seeAll() {
      for await (const names of table.layouts()) note(names);
    },
    columns: () => [...table.leading, ...others, ...table.trailing],
  };
}

async function finished<Column>(survey: Survey<Column>, table: Table): Promise<Column[]> {
  if (survey.seeAll) await survey.seeAll();
  else for await (const batch of table.batches()) survey.see(batch);
  return survey.columns();
}

/** Reads the whole table for its columns. */
export const surveyColumns = (table: Table): Promise<TableColumn[]> => finished(surveyOfNames(table), table);

/**
 * Gives what `write` makes of all records under their columns. An output that can start over is first written under
 * the columns of the first records. Those are mostly all, and then the table is read only once.
 */
export async function* writeSurveyed<Column>(
  table: Table,
  survey: Survey<Column>,
  write: (columns: readonly Column[], batches: AsyncIterable<Batch>) => Chunks,
  startOver: ResetOutput | undefined,
): Chunks {
  if (!startOver) return yield* write(await finished(survey, table), table.batches());
  const batches = table.batches()[Symbol.asyncIterator]();
  const unwritten: Batch[] = [];
  async function readBatch(): Promise<boolean> {
    const next = await batches.next();
    if (next.done) return false;
    survey.see(next.value);
    unwritten.push(next.value);
    return true;
  }
  while (unwritten.length < SAMPLE_BATCHES && (await readBatch()));
  const guess = survey.columns();
  const spelled = JSON.stringify(guess);
  async function* whileGuessHolds() {
    do yield* unwritten.splice(0);
    while ((await readBatch()) && JSON.stringify(survey.columns()) === spelled);
  }
  yield* write(guess, whileGuessHolds());
  if (unwritten.length === 0) return;
  while (await readBatch()) unwritten.length = 0;
  await startOver();
  yield* write(survey.columns(), table.batches());
}
