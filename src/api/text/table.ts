import { oneLine } from './terminal.js';
import columnsOf from './width.js';

/** Lines of aligned columns, one a row. `right` lists the columns that hold numbers. */
export function table(rows: readonly (readonly string[])[], right: readonly number[] = []): string[] {
  const cells = rows.map((row) => row.map(oneLine).map((text) => ({ text, width: columnsOf(text) })));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, { width }] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width);
  }
  return cells.map((row) =>
    row
      .map(({ text, width }, column) => {
        const padding = ' '.repeat((widths[column] ?? 0) - width);
        return right.includes(column) ? padding + text : text + padding;
      })
      .join('  ')
      .trimEnd(),
  );
}
