import type { SourceConfig } from '../../config/dataset.js';
import type { SourceKind } from '../../config/kinds.js';
import { archive } from './archive.js';
import { catalogue } from './catalogue.js';
import { feed } from './feed.js';
import { openEnd } from './open-end.js';
import type { Strategy } from './strategy.js';

const STRATEGIES: Record<SourceKind, Strategy> = { archive, feed, catalogue };

export const strategyOf = ({ kind, window }: SourceConfig): Strategy =>
  window.end === 'open' ? openEnd : STRATEGIES[kind];
