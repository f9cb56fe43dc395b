import type { SourceConfig } from '../config/dataset.js';
import { createRowMaker, type RowMaker } from '../records/row-maker.js';
import type { Target } from './collected.js';

const latest = new WeakMap<SourceConfig, { readonly target: Target; readonly maker: RowMaker }>();

/** The same maker from window to window of a partition, so that it keeps the days and layouts it has worked out. */
export function rowMakerFor(target: Target): RowMaker {
  const { dataset, source, partition } = target;
  const known = latest.get(source);
  if (known?.target.dataset === dataset && known.target.partition === partition) return known.maker;
  const maker = createRowMaker(dataset, source, partition);
  latest.set(source, { target, maker });
  return maker;
}
