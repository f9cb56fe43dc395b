import type { Cheerio, CheerioAPI } from 'cheerio';
import { greatest, groups, sum } from 'd3-array';
import type { Element } from 'domhandler';
import type { Path } from '../../config/schema.js';
import { loadCheerio } from '../../records/html-entry.js';
import { createRowFiller, spreadColumns } from '../../records/table-grid.js';
import { canonicalText } from '../../records/text.js';
import { freeName, snakeCase } from './names.js';

/** A repeating element, and the paths of its fields by name. */
export interface HtmlList {
  readonly records: string;
  readonly paths: ReadonlyMap<string, string>;
}

const FRAME = 'nav, header, footer, aside, select, thead, head, svg, script, style, template, noscript';
/** Tag, class and id names that need no escape in a selector. */
const PLAIN_NAME = /^[a-z_][\w-]*$/i;
const MOST_ELEMENTS = 1000;
const LOOKED_AT = 50;
const NEXT_WORD = /^(?:next(?: page)?|older(?: \w+)?|more|weiter|suivant|siguiente)?\s*[›»>→]?$/i;
const COUNTED = [
  '\\bof (?:about )?(\\d[\\d,.]*) (?!pages)[a-z]',
  '^(\\d[\\d,.]*) (?:\\w+ )?(?:results|matches|found|items|records|hits)',
  '^(?:[Ff]ound|[Tt]otal:?) (\\d[\\d,.]*)',
];

const classesOf = ({ attribs }: Element) => (attribs.class ?? '').split(/\s+/).filter((name) => PLAIN_NAME.test(name));
const childrenOf = (element: Element) => element.children.filter((node): node is Element => 'attribs' in node);
const ownText = ({ children }: Element) =>
  canonicalText(children.map((node) => (node.nodeType === 3 ? node.data : '')).join(' '));

function selectorOf(element: Element): string {
  const { id = '' } = element.attribs;
  const [first] = classesOf(element);
  return PLAIN_NAME.test(id) && !/\d/.test(id) ? `#${id}` : `${element.name}${first ? `.${first}` : ''}`;
}

/** Siblings of one tag, and those of them that share a class. */
function groupsIn(parent: Element): { selector: string; members: Element[] }[] {
  const candidates = childrenOf(parent).flatMap((child) => {
    if (!PLAIN_NAME.test(child.name) || /^t[dh]$/.test(child.name)) return [];
    if (child.name === 'tr' && !childrenOf(child).some(({ name }) => name === 'td')) return [];
    const selectors = [...classesOf(child).map((name) => `${child.name}.${name}`), child.name];
    return selectors.map((selector) => ({ selector, child }));
  });
  return groups(candidates, ({ selector }) => selector)
    .filter(([, alike]) => alike.length > 1)
    .map(([selector, alike]) => ({ selector, members: alike.map(({ child }) => child) }));
}

function pathTo(record: Cheerio<Element>, element: Element): string {
  const simple = [...classesOf(element).map((name) => `.${name}`), ...(element.name === 'td' ? [] : [element.name])];
  const found = simple.find((selector) => PLAIN_NAME.test(element.name) && record.find(selector)[0] === element);
  if (found) return found;
  const parent = element.parent as Element;
  const step = `:nth-child(${childrenOf(parent).indexOf(element) + 1})`;
  if (element.name === 'td') return `td${step}`;
  return `${parent === record[0] ? ':scope' : pathTo(record, parent)} > ${step}`;
}

/** The name of each column of the member's table, from its rows of headings. */
function headingsOf($: CheerioAPI, member: Element | undefined, onGrid: (row: Element) => Element): string[] {
  const rows = $(member).closest('table').find('tr').toArray();
  const firstData = rows.findIndex((row) => childrenOf(row).some(({ name }) => name === 'td'));
  const cells = rows.slice(0, Math.max(firstData, 0)).map((row) => childrenOf(onGrid(row)));
  const width = Math.max(0, ...cells.map(({ length }) => length));
  const full = cells.filter(({ length }) => length === width);
  return Array.from({ length: width }, (_, at) => [...new Set(full.map((row) => $(row[at]).text()))].join(' '));
}

/** The fields of the members, and how many of them most members have. */
function fieldsOf($: CheerioAPI, members: readonly Element[]): { paths: Map<string, string>; common: number } {
  const names = new Map<string, string>();
  const counts = new Map<string, number>();
  const fill = createRowFiller();
  // A run reads a row by the table's grid, so cells are counted on it here too.
  const onGrid = (element: Element) => {
    if (element.name !== 'tr') return element;
    const filled = fill(element) ?? element;
    return spreadColumns(filled) ?? filled;
  };
  const headings = headingsOf($, members[0], onGrid);
  const looked = members.slice(0, LOOKED_AT).map(onGrid);
  for (const member of looked) {
    const record = $(member);
    const add = (path: string, name: string) => {
      if (!names.has(path)) names.set(path, snakeCase(name).slice(0, 40) || 'text');
      counts.set(path, (counts.get(path) ?? 0) + 1);
    };
    for (const name of Object.keys(member.attribs).filter((each) => /^(?:id|href|data-[\w-]+)$/.test(each)))
      add(`@${name}`, name === 'href' ? 'url' : name.replace('data-', ''));
    if (ownText(member)) add('.', 'text');
    for (const element of record.find('*').not('script, style, svg, svg *, button').slice(0, MOST_ELEMENTS)) {
      const path = pathTo(record, element);
      const cell = $(element).closest('td');
      const heading = (cell[0] && headings[childrenOf(cell[0].parent as Element).indexOf(cell[0] as Element)]) ?? '';
      const role = /^h\d$/.test(element.name) || element.name === 'a' ? 'title' : element.name === 'time' ? 'time' : '';
      const name = snakeCase(heading) || classesOf(element)[0] || role;
      if (element.attribs.datetime) add(`${path}@datetime`, name);
      // An empty cell under a heading is a column that other pages may fill.
      else if (ownText(element) || (heading && element.name === 'td' && childrenOf(element).length === 0))
        add(path, name);
      if (element.name === 'a' && element.attribs.href) add(`${path}@href`, 'url');
      if (element.name === 'img' && element.attribs.src) add(`${path}@src`, 'image');
    }
  }
  const paths = new Map<string, string>();
  const isCommon = (path: string) => (counts.get(path) ?? 0) * 2 > looked.length;
  // A rare field is kept where a class or a cell says what it is. A mere position may hold anything.
  const rare = [...names].filter(
    ([path]) => !isCommon(path) && /^(?:\.[\w-]+|td:nth-child\(\d+\))(?:@\w+)?$/.test(path),
  );
  const common = [...names].filter(([path]) => isCommon(path));
  for (const [path, name] of [...common, ...rare])
    paths.set(
      freeName(name, (each) => paths.has(each)),
      path,
    );
  return { paths, common: common.length };
}

/** The siblings that repeat most, with the most fields in common. */
export function guessHtmlList(html: string): HtmlList | null {
  const $ = loadCheerio().load(html);
  const scored = $<Element, string>('body, body *')
    .toArray()
    .filter((parent) => childrenOf(parent).length > 1 && $(parent).closest(FRAME).length === 0)
    .flatMap((parent) => groupsIn(parent).map((group) => ({ ...group, parent })))
    .sort((a, b) => b.members.length - a.members.length)
    .slice(0, LOOKED_AT)
    .map((group) => {
      const { paths, common } = fieldsOf($, group.members);
      const text = sum(group.members, (member) => Math.min(canonicalText($(member).text()).length, 200));
      // Elements with at most two fields score low, because they are usually menu items.
      const score = text * (common > 2 ? Math.min(common, 8) : common / 4);
      return { ...group, paths, common, score: score * (group.selector.includes('.') ? 1.3 : 1) };
    });
  const best = greatest(scored, ({ score }) => score);
  if (!best || best.common < 2) return null;
  const { selector, parent, paths } = best;
  // A class may mark the records of several lists, such as one a day.
  if (selector.includes('.') && $(selector).closest(FRAME).length === 0) return { records: selector, paths };
  const table = parent.name === 'tbody' ? (parent.parent as Element) : undefined;
  const inside = selector === 'tr' && table ? `${selectorOf(table)} > tbody` : selectorOf(parent);
  return { records: `${inside} > ${selector}${selector === 'tr' ? ':has(td)' : ''}`, paths };
}

/** The paths that may lead to the next page. */
export function htmlLinks(html: string): string[] {
  const $ = loadCheerio().load(html);
  const marked = ['a[rel~=next]', 'link[rel~=next]', 'a.next', '.next > a', 'a[class*=next]', 'a[aria-label^=Next]'];
  const worded = $('a[href]')
    .toArray()
    .map((link) => canonicalText($(link).text()))
    .filter((text) => text && NEXT_WORD.test(text))
    // A "more" on every record leads to that record.
    .filter((text, _, all) => all.filter((other) => other === text).length <= 2)
    .map((text) => `a:contains("${text}")`);
  return [...marked, ...worded].filter((selector) => $(selector).attr('href')).map((selector) => `${selector}@href`);
}

/** The paths of texts such as "412 results". */
export function htmlTotals(html: string): Path[] {
  const $ = loadCheerio().load(html);
  return $('body *')
    .toArray()
    .filter((element) => /^(?:p|div|span|h\d)$/.test(element.name) && childrenOf(element).length < 4)
    .flatMap((element) => {
      const text = canonicalText($(element).text());
      const pattern = text.length < 80 && COUNTED.find((each) => new RegExp(each).test(text));
      return pattern && $(selectorOf(element))[0] === element ? [{ path: selectorOf(element), pattern }] : [];
    });
}
