import { type AnyNode, cloneNode, Element, isTag } from 'domhandler';
import { Failure } from '../core/failure.js';
import { memoize } from '../core/memoize.js';

/** The largest `colspan` that the HTML standard allows. */
const WIDEST_CELL = 1000;
/** The most cells of one table that `rowspan` may fill. */
const MOST_COPIES = 1_000_000;

export const isRow = (node: AnyNode | undefined): node is Element => !!node && isTag(node) && node.name === 'tr';

const cellsOf = (row: Element) => row.children.filter(isTag).filter(({ name }) => name === 'td' || name === 'th');
const columnsOf = (cell: Element) =>
  Math.min(Math.max(Number.parseInt(cell.attribs.colspan ?? '', 10) || 1, 1), WIDEST_CELL);

function rowsOf(cell: Element): number {
  const rows = Number.parseInt(cell.attribs.rowspan ?? '', 10);
  // 0 means all rows of the group.
  return rows === 0 ? Infinity : Math.max(rows || 1, 1);
}

/** A copy of the row with other cells. The page stays as it is. */
function rowWith(row: Element, cells: readonly Element[]): Element {
  const children = cells.map((cell) => cloneNode(cell, true));
  const copy = new Element(row.name, { ...row.attribs }, children);
  children.forEach((cell, at) => {
    cell.parent = copy;
    cell.prev = children[at - 1] ?? null;
    cell.next = children[at + 1] ?? null;
  });
  return copy;
}

/** For each row of a group that a `rowspan` reaches into, all of its cells from left to right. */
function gridOf(rows: readonly Element[]): Map<Element, Element[]> {
  const grid = new Map<Element, Element[]>();
  let spans: { cell: Element; column: number; end: number }[] = [];
  let copies = 0;
  rows.forEach((row, index) => {
    const above = spans.filter(({ end }) => end > index).sort((a, b) => b.column - a.column);
    spans = [...above];
    const own = cellsOf(row).reverse();
    const cells: Element[] = [];
    if (above.length > 0) grid.set(row, cells);
    for (let column = 0; own.length + above.length > 0; ) {
      const inherited = (above.at(-1)?.column ?? Infinity) <= column ? above.pop()?.cell : undefined;
      const written = inherited ? undefined : own.pop();
      if (written && rowsOf(written) > 1) spans.push({ cell: written, column, end: index + rowsOf(written) });
      if (!written && ++copies > MOST_COPIES) {
        throw new Failure('failed', `the table's \`rowspan\` cells fill more than ${MOST_COPIES} places`);
      }
      const cell = inherited ?? written ?? new Element('td', {});
      cells.push(cell);
      column += columnsOf(cell);
    }
  });
  return grid;
}

/** Gives a function that copies into a row the cells that reach down into it. Undefined for a row that has none. */
export function createRowFiller(): (row: Element) => Element | undefined {
  const gridUnder = memoize((parent: Element['parent']) => gridOf(parent?.children.filter(isRow) ?? []));
  return (row) => {
    const cells = gridUnder(row.parent).get(row);
    return cells && rowWith(row, cells);
  };
}

/** The row with a cell for each column. Undefined where it has that, or is one cell across, such as a heading. */
export function spreadColumns(row: Element): Element | undefined {
  const cells = cellsOf(row);
  if (cells.length < 2 || cells.every((cell) => columnsOf(cell) === 1)) return undefined;
  const spread: Element[] = [];
  for (const cell of cells) {
    const columns = spread.length < WIDEST_CELL ? columnsOf(cell) : 1;
    spread.push(...Array<Element>(columns).fill(cell));
  }
  return rowWith(row, spread);
}
