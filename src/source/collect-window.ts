import type { Warning } from '../core/events.js';
import { Failure } from '../core/failure.js';
import type { Ask, Collected, PagingEnd, Target } from './collected.js';
import { Harvest } from './harvest.js';
import { PageRetries } from './page-retries.js';
import { fetchCount } from './total.js';
import { readOnlyPage, type Walk, type WalkRestart, walkPages } from './walk-pages.js';
import { walkScrolls } from './walk-scrolls.js';

function walkOnce(walk: Walk): Promise<PagingEnd | WalkRestart> {
  const { pagination } = walk.target.source;
  if (!pagination) return readOnlyPage(walk);
  return pagination.type === 'scroll' ? walkScrolls(walk, pagination) : walkPages(walk, pagination);
}

/** Rows that move while the pages are read come twice and hide others. So do pinned rows and overlapping pages, which hide none. */
function mayHideRows({ rows, repeatedAcrossPages, total, cut, failure }: Collected): boolean {
  return repeatedAcrossPages > 0 && !cut && !failure && total !== new Set(rows.map(({ rowHash }) => rowHash)).size;
}

function haveSameKeys(first: Collected, second: Collected): boolean {
  const before = new Set(first.rows.map(({ keyHash }) => keyHash));
  const after = new Set(second.rows.map(({ keyHash }) => keyHash));
  return before.size === after.size && [...after].every((key) => before.has(key));
}

/** One window with all its pages. A `Failure` is part of the result, beside the rows that came before it. */
export async function collectWindow(target: Target, ask: Ask): Promise<Collected> {
  const first = await readPages(target, ask);
  if (!ask.isIndivisible || !mayHideRows(first)) return first;
  const second = await readPages(target, ask);
  if (!mayHideRows(second) || haveSameKeys(first, second)) return second;
  return {
    ...second,
    cut: 'the order of the rows changes between pages, which hides some. Ask for a fixed sort order',
  };
}

async function readPages(target: Target, ask: Ask): Promise<Collected> {
  const habits = ask.habits ?? {};
  const retries = new PageRetries(target, ask);
  let harvest = new Harvest(target, ask, null, habits);
  let drifts: Warning[] = [];
  try {
    // Asked first, since it can save the request for an empty last page.
    const count = await fetchCount(target, ask);
    for (let restarts = 0; ; ) {
      ask.onStart?.();
      harvest = new Harvest(target, ask, count, habits);
      const end = await walkOnce({ target, ask, harvest, restarts, retries });
      const collected = harvest.finish(end.kind === 'restart' ? { kind: 'failure', reason: end.reason } : end);
      if (end.kind !== 'restart') return { ...collected, warnings: [...drifts, ...collected.warnings] };
      if (!end.isRetry) {
        restarts++;
        drifts = collected.warnings.filter(({ code }) => code === 'page_size_drift');
      }
      const message = `${target.source.name}: ${end.reason}. Starting again from the first page`;
      target.emit({ type: 'log', level: 'info', message });
    }
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return harvest.finish({ kind: 'failure', reason: error.message }, error);
  }
}
