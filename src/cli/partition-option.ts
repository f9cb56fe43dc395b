export const PARTITION_OPTION = {
  partition: { type: 'string', array: true, describe: 'Only this partition, as name=value. It can be repeated' },
} as const;
