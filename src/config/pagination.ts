import type { Refuse } from './check-origin.js';
import type { Pagination, WrittenPagination } from './dataset.js';
import { hasPlaceholder } from './placeholders.js';
import type { ParsedSource } from './schema.js';

export const withPagingDefaults = (written: WrittenPagination, type: Pagination['type']): Pagination => ({
  ...written,
  type,
  start: written.start ?? (type === 'offset' ? 0 : 1),
  stop_condition: written.stop_condition ?? (written.last_page_text ? 'last_page_text' : 'no_results'),
  max_pages: written.max_pages ?? 1000,
});

/** Null for a source with one page. `uses` tells whether its request has a placeholder. */
export function resolvePagination(
  source: ParsedSource,
  uses: (name: string) => boolean,
  refuse: Refuse,
): Pagination | null {
  const written = source.pagination ?? {};
  const pagesBy = (name: string) => uses(name) || hasPlaceholder(written.next_url_template ?? '', name);
  const type =
    written.type ?? (pagesBy('cursor') ? 'cursor' : pagesBy('n') ? 'page' : written.next ? 'next_link' : null);
  if (!type) return source.pagination ? refuse(['pagination'], 'needs a `type`, or {n} in the request') : null;
  if ((type === 'page' || type === 'offset') && !pagesBy('n'))
    refuse(['pagination', 'type'], `${type} needs {n} in the request`);
  if (type === 'cursor' && !pagesBy('cursor')) refuse(['pagination', 'type'], 'cursor needs {cursor} in the request');
  if (type === 'cursor' && !written.next)
    refuse(['pagination', 'next'], 'is missing. Give the path of the next cursor');
  if (type === 'scroll' && source.render_mode !== 'browser')
    refuse(['pagination', 'type'], 'scroll needs `render_mode: browser`');
  if (written.stop_condition === 'last_page_text' && !written.last_page_text)
    refuse(['pagination', 'last_page_text'], 'is missing. Give the text that the last page shows');
  return withPagingDefaults(written, type);
}
