import type { Pagination } from '../../config/dataset.js';
import { cursor } from './cursor.js';
import { nextLink } from './next-link.js';
import { offset } from './offset.js';
import { pageNumber } from './page-number.js';
import type { Pattern } from './pattern.js';
import { scroll } from './scroll.js';

const PATTERNS: Record<Pagination['type'], Pattern> = {
  page: pageNumber,
  offset,
  cursor,
  next_link: nextLink,
  scroll,
};

export const patternOf = ({ type }: Pagination): Pattern => PATTERNS[type];
