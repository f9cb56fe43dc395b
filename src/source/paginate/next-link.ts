import { Failure } from '../../core/failure.js';
import type { Pattern } from './pattern.js';

export const nextLink: Pattern = {
  follows: 'link',
  first: ({ start, first_cursor = '' }) => ({ n: start, cursor: first_cursor }),
  next(_pagination, at, { next, url }) {
    if (next === undefined) return null;
    const link = typeof next === 'string' && URL.canParse(next, url) ? new URL(next, url) : null;
    if (link?.protocol === 'http:' || link?.protocol === 'https:') return { ...at, link: link.href };
    // A script may page on from there, so this is not the end.
    throw new Failure(
      'failed',
      'the next link is no http(s) URL. Make `pagination.next` match only links that lead on',
    );
  },
};
