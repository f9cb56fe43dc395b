import type { DatasetConfig, Partition, SourceConfig } from '../config/dataset.js';
import { Redaction } from '../records/redaction.js';
import { createRowMaker, type RowMaker } from '../records/row-maker.js';

const latest = new WeakMap<SourceConfig, { dataset: DatasetConfig; partition: Partition; maker: RowMaker }>();

/** Gives the same maker for each window of a partition, so that it keeps the days and layouts that it has worked out. */
export function rowMakerFor(dataset: DatasetConfig, source: SourceConfig, partition: Partition): RowMaker {
  const known = latest.get(source);
  if (known?.dataset === dataset && known.partition === partition) return known.maker;
  const plain = createRowMaker(dataset, source, partition);
  const maker: RowMaker = source.redact
    ? { ...plain, withDetail: (row, detail) => plain.withDetail(row, new Redaction(source).ofDetail(detail)) }
    : plain;
  latest.set(source, { dataset, partition, maker });
  return maker;
}
