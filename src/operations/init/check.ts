import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import type { Row } from '../../core/row.js';
import { contains, type Span } from '../../core/span.js';
import { openSources } from '../../source/open-sources.js';
import { type Answer, RowList, readAnswer } from '../../source/read-answer.js';
import type { Surroundings } from './asker.js';
import { type Doubt, OFFER_MODULE } from './findings.js';

/** What a first few pages, fetched as a run would, say about a config. */
export interface ConfigCheck {
  readonly requests: number;
  readonly records: number;
  /** What would keep a run from succeeding. */
  readonly problem: string | null;
  readonly doubts: readonly Doubt[];
}

const PAGES = 3;

function doubtsAbout(
  { total, end, warnings }: Answer,
  rows: readonly Row[],
  source: SourceConfig,
  span: Span | null,
): Doubt[] {
  const distinct = new Set(rows.map(({ rowHash }) => rowHash)).size;
  const shared = distinct - new Set(rows.map(({ keyHash }) => keyHash)).size;
  const outside = rows.filter(({ at }) => span && (at === null || !contains(span, at))).length;
  const isOff = total !== null && source.total_is === 'exact' && end.kind !== 'chosen' && total !== rows.length;
  const doubts = {
    key: shared > 0 && `${shared} of ${distinct} records share their key with another. All are kept; add a field.`,
    time: outside > 0 && `${outside} of ${rows.length} records lie outside their window. Check this and \`timezone\`.`,
    total: isOff && `The source counts ${total} records, and gave ${rows.length}. Check the paging.`,
  };
  return [
    ...Object.entries(doubts).flatMap(([about, text]) => (text ? [{ about, text }] : [])),
    ...warnings.map(({ message }) => ({ about: 'fields', text: `${message}.` })),
  ];
}

export async function checkConfig(
  dataset: DatasetConfig,
  span: Span | null,
  surroundings: Surroundings,
): Promise<ConfigCheck> {
  const source = dataset.sources[0] as SourceConfig;
  const sources = openSources({ ...surroundings, dataset });
  try {
    const partition = { label: null, values: {} };
    const list = new RowList();
    let pages = 0;
    const answer = await readAnswer(sources.of(source), { span, partition, hasEnough: () => ++pages >= PAGES }, list);
    const { failure, misfit } = answer;
    const { rows } = list;
    if (failure?.kind === 'blocked') throw failure;
    const problem = failure?.message ?? misfit ?? (rows.length === 0 ? 'the answer has no records' : null);
    const doubts = problem
      ? [
          {
            about: source.path ? 'path' : 'url_template',
            text: `A request made from this config failed: ${problem}. ${OFFER_MODULE}`,
          },
        ]
      : doubtsAbout(answer, rows, source, span);
    return { requests: sources.requests(), records: rows.length, problem, doubts };
  } finally {
    await sources.close();
  }
}
