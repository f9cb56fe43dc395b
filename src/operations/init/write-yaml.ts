import { Document, isCollection, isMap, isScalar, type YAMLMap } from 'yaml';
import { excerpt } from '../../records/text.js';
import type { Doubt } from './findings.js';
import type { Variable } from './secrets.js';

const EXPLANATIONS = new Map(
  Object.entries({
    dataset: 'The name of the view in SQL: backfill.<dataset>.',
    timezone: "Days are cut in this zone, and times that carry none are read in it. Make it the source's.",
    time: 'The field that places a record in time.',
    key: 'The fields that identify a record. After a change, run `backfill rekey`.',
    fields: 'Typed fields become columns. Any others are kept as they came.',
    null_values: 'What the source writes for "no value".',
    url_template: '{from} and {to} stand for a window, {n} for a page or offset, and {cursor} for a cursor.',
    path: 'The file, from the folder of this config. {from} stands for its date; a glob such as *.csv reads many.',
    module: 'Your code, which fetches the records.',
    options: 'What the module is handed. Keep secrets in environment variables.',
    shape: '`columns` is parallel lists, and `keyed` an object whose names are dates or ids.',
    csv: 'The file has no header, so its columns are named here.',
    records: 'Where an answer has its records.',
    map: 'Fields, and where a record has them.',
    total: 'How many records match. Every answer is held against it.',
    cut: 'A flag by which an answer says that it is short.',
    empty: 'How the source says "no records".',
    window: 'How dates are sent. Limits on rows and days are found while running; `max` and `row_cap` declare them.',
    order: 'A feed: it has no date filter, and is read from its newest record back.',
    pagination: 'How to reach the next page.',
    http: "`delay` is the least time between two requests. Check the site's terms before you lower it.",
  }),
);

/** Makes a YAML comment. Each item stays on one line, even if a name from the source has line breaks. */
const commentOf = (lines: readonly string[]) => lines.map((line) => line && ` ${excerpt(line, 400)}`).join('\n');

function annotate(map: YAMLMap, doubts: readonly Doubt[]): void {
  for (const { key, value } of map.items) {
    if (!isScalar(key)) continue;
    const name = String(key.value);
    const unsure = doubts.filter(({ about }) => about === name).map(({ text }) => `UNSURE: ${text}`);
    const explanation = EXPLANATIONS.get(name);
    key.commentBefore = commentOf([...(explanation ? [explanation] : []), ...unsure]) || null;
    if (isCollection(value) && (name === 'key' || name === 'null_values')) value.flow = true;
    if (isMap(value) && name === 'fields')
      for (const field of value.items) if (isCollection(field.value)) field.value.flow = true;
  }
}

export function writeYaml(
  config: object,
  doubts: readonly Doubt[],
  variables: readonly Variable[],
  how = 'from a few answers of the source',
): string {
  const document = new Document(config, { aliasDuplicateObjects: false });
  for (const map of [document.contents, document.getIn(['sources', 0])]) if (isMap(map)) annotate(map, doubts);
  document.commentBefore = commentOf([
    `Written by \`backfill init\` ${how}. Try changes with \`backfill preview\`.`,
    ...(variables.length > 0 ? ['It needs these environment variables:'] : []),
    ...variables.map(({ name, holds }) => `- ${name}: ${holds}`),
  ]);
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, blockQuote: false });
}
