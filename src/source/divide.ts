import { collectWindow } from './collect-window.js';
import type { Ask, Collected, Target } from './collected.js';

/**
 * Asks for a window in the parts that `window.split_by` names, and gives them as one answer. A part is still cut if it
 * says so or has `cap` rows; the next parameter then divides it further.
 */
export async function collectDivided(target: Target, ask: Ask, cap: number, depth = 0): Promise<Collected> {
  const parameters = Object.entries(target.source.window.split_by ?? {});
  const [name, values] = parameters[depth] as [string, string[]];
  const parts: Collected[] = [];
  for (const value of values) {
    const partAsk = { ...ask, params: { ...ask.params, [name]: value } };
    const part = await collectWindow(target, partAsk);
    const isCut =
      !part.failure && (part.cut !== null || part.rows.length >= cap || part.rows.length < (part.total ?? 0));
    if (!isCut) parts.push(part);
    else if (depth + 1 < parameters.length) parts.push(await collectDivided(target, partAsk, cap, depth + 1));
    else
      parts.push({ ...part, cut: `${part.rows.length} rows for ${new URLSearchParams(partAsk.params)} are still cut` });
    if (parts.at(-1)?.failure) break;
  }
  const first = <T>(pick: (part: Collected) => T | null) => parts.map(pick).find((value) => value !== null) ?? null;
  return {
    rows: parts.flatMap(({ rows }) => rows),
    pages: parts.flatMap(({ pages }) => pages),
    end: (parts.at(-1) as Collected).end,
    failure: first(({ failure }) => failure),
    total: null,
    cut: first(({ cut }) => cut),
    repeatedAcrossPages: 0,
    misfit: first(({ misfit }) => misfit),
    warnings: parts.flatMap(({ warnings }) => warnings),
  };
}
