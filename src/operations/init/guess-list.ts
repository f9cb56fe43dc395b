import { sum } from 'd3-array';
import { ITSELF } from '../../records/path.js';
import { isFields, type Value } from '../../records/value.js';
import { isChildName } from '../../records/xml-view.js';
import type { Document } from '../../source/decode/document.js';
import { type Guess, sure, unsure } from './findings.js';
import { snakeCase } from './names.js';

interface ListCandidate {
  readonly path: string;
  readonly size: number;
  readonly score: number;
}

const USUAL = /^(?:data|items?|results?|records?|rows?|hits|entry|entries|docs|features|edges|nodes|value|content)$/;
export const BESIDE_THE_RECORDS =
  /(?:^|_)(?:facets?|aggs|aggregations?|buckets|filters?|links?|columns|fields|headers|errors?|warnings|included|breadcrumbs?|suggestions|pagination|paging|meta)(?:_|$)/;
const DEEPEST = 8;

/** The whole of a JSON or XML answer. */
export const treeOf = (document: Document): Value | undefined =>
  document.format === 'json' ? document.at(ITSELF) : document.elementAt?.(ITSELF);

function countLeaves(value: Value | undefined): number {
  if (!Array.isArray(value) && !isFields(value)) return 1;
  return sum(Object.values(value), countLeaves);
}

function candidatesIn(value: Value, keys: readonly string[], isXml: boolean): ListCandidate[] {
  const name = snakeCase(keys.at(-1) ?? 'data');
  if (keys.length > DEEPEST || BESIDE_THE_RECORDS.test(name)) return [];
  // XML spells a list of one like a single element.
  const isLone = isXml && isFields(value) && keys.length > 1 && /^(?:item|record|entry|row)$/.test(name);
  if (isFields(value) && !isLone) {
    const children = Object.entries(value).filter(([key]) => !isXml || isChildName(key));
    return children.flatMap(([key, item]) => candidatesIn(item, [...keys, key], isXml));
  }
  const items = isLone ? [value] : value;
  if (!Array.isArray(items) || !items.every((item) => item === null || isFields(item) || Array.isArray(item)))
    return [];
  if (items.length === 0 && !USUAL.test(name)) return [];
  const width = Math.min(countLeaves(items[0]), 20);
  const score = Math.sqrt(Math.max(items.length, 1)) * (items.length ? width : 4) * (USUAL.test(name) ? 4 : 1);
  return [{ path: keys.join('.'), size: items.length, score }];
}

/** The path of the list of records, which is undefined where the whole body is the list. Null where there is none. */
export function guessList(document: Document): Guess<string | undefined> | null {
  const tree = treeOf(document);
  if (tree === undefined) return sure(undefined);
  const [best, next] = candidatesIn(tree, [], document.format === 'xml').sort((a, b) => b.score - a.score);
  if (!best) return null;
  if (!next || next.size === 0 || next.score * 2 < best.score) return sure(best.path || undefined);
  return unsure(best.path, 'records', `The answer has another list at ${next.path}, with ${next.size} items.`);
}

/** The values of an answer that lie in no list, by path: where totals, cursors and links are. */
export function envelopeOf(document: Document, records: string | undefined): Map<string, Value> {
  const found = new Map<string, Value>();
  const visit = (value: Value, path: string, depth: number): void => {
    if (path === records || depth > DEEPEST) return;
    if (isFields(value)) {
      for (const [key, item] of Object.entries(value))
        visit(item, key === '#text' ? path : path ? `${path}.${key}` : key, depth + 1);
    } else if (!Array.isArray(value)) found.set(path, value);
    else {
      const link = value.find((item) => isFields(item) && (item.rel ?? item['@rel']) === 'next');
      if (isFields(link)) visit(link, `${path}[${'rel' in link ? 'rel' : '@rel'}=next]`, depth + 1);
    }
  };
  const tree = treeOf(document);
  if (isFields(tree)) visit(tree, '', 0);
  return found;
}
