// Sources whose `fetch` is a function. It asks the same simulated site, through the `fetch` that it is handed.
import type { FetchFunction } from '../../../src/config/code-types.js';
import { capped } from './first-loads.js';
import { lives } from './lives.js';
import { openFirstLoads, openLives, varied } from './open-ended.js';
import type { Behaviour } from './play.js';

interface Body {
  readonly data: object[];
  readonly meta: { readonly total?: number; readonly cut?: boolean; readonly next?: string | null };
}

const fetchPages = (isOpen: boolean): FetchFunction =>
  async function* ({ from, to, fetch }) {
    let after: string | null | undefined = '';
    while (typeof after === 'string') {
      const response = await fetch(
        `http://127.0.0.1/items?from=${from}&to=${isOpen ? '2100-01-01' : to}&after=${after}`,
      );
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      const { data, meta } = (await response.json()) as Body;
      yield { records: data, total: meta.total, cut: meta.cut };
      after = meta.next;
    }
  };

const byCode = (base: Behaviour | undefined): Behaviour =>
  varied(base as Behaviour, (d, { config }) => {
    const isOpen = config?.window?.end === 'open';
    const unsaid = { url_template: undefined, records: undefined, total: undefined, cut: undefined };
    return {
      paging: !isOpen && d.chance(0.5) ? 'cursor' : null,
      config: { ...config, ...unsaid, fetch: fetchPages(isOpen) },
    };
  });

const load: Behaviour = { kind: 'archive', live: (life) => life.load() };

export const codeFirstLoads: Record<string, Behaviour> = {
  'code: honest': byCode(load),
  'code: cap': byCode({ ...load, setup: capped }),
  'code: open end': byCode(openFirstLoads['open end: honest']),
};

export const codeLives: Record<string, Behaviour> = {
  'code life: outage': byCode(lives['archive life: outage']),
  'code life: open end': byCode(openLives['open end life: ordinary changes']),
};
