import type { DatasetConfig, SourceConfig } from '../../config/dataset.js';
import type { Row } from '../../core/row.js';
import { contains, type Span } from '../../core/span.js';
import { openSources } from '../../source/open-sources.js';
import { type Answer, readAnswer } from '../../source/read-answer.js';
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
/** Of a bulk file, only so many rows are looked at. */
const MOST_ROWS = 200_000;

type Identity = Pick<Row, 'keyHash' | 'rowHash' | 'at'>;

function doubtsAbout(
  { total, end, warnings }: Answer,
  rows: readonly Identity[],
  records: number,
  source: SourceConfig,
  span: Span | null,
): Doubt[] {
  const distinct = new Set(rows.map(({ rowHash }) => rowHash)).size;
  const shared = distinct - new Set(rows.map(({ keyHash }) => keyHash)).size;
  const outside = rows.filter(({ at }) => span && (at === null || !contains(span, at))).length;
  const isOff = total !== null && source.total_is === 'exact' && end.kind !== 'chosen' && total !== records;
  const doubts = {
    key: shared > 0 && `${shared} of ${distinct} records share their key with another. All are kept; add a field.`,
    time: outside > 0 && `${outside} of ${rows.length} records lie outside their window. Check this and \`timezone\`.`,
    total: isOff && `The source counts ${total} records, and gave ${records}. Check the paging.`,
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
    let rows: Identity[] = [];
    let records = 0;
    const sink = {
      append(page: readonly Row[]) {
        records += page.length;
        for (const { keyHash, rowHash, at } of page.slice(0, MOST_ROWS - rows.length))
          rows.push({ keyHash, rowHash, at });
      },
      restart() {
        [rows, records] = [[], 0];
      },
    };
    let pages = 0;
    const answer = await readAnswer(sources.of(source), { span, partition, hasEnough: () => ++pages >= PAGES }, sink);
    const { failure, misfit } = answer;
    if (failure?.kind === 'blocked') throw failure;
    const problem = failure?.message ?? misfit ?? (rows.length === 0 ? 'the answer has no records' : null);
    const doubts = problem
      ? [
          {
            about: source.path ? 'path' : 'url_template',
            text: `A request made from this config failed: ${problem}. ${OFFER_MODULE}`,
          },
        ]
      : doubtsAbout(answer, rows, records, source, span);
    return { requests: sources.requests(), records, problem, doubts };
  } finally {
    await sources.close();
  }
}
