export const BUDGET_OPTIONS = {
  'max-requests': { type: 'string', describe: 'Send at most this many requests' },
  'max-time': { type: 'string', describe: 'Send nothing after this long: 90s, 50m, 2h' },
  'newest-first': { type: 'boolean', describe: 'Fetch recent time before older time' },
  'fail-on': { type: 'string', array: true, describe: 'Exit 3 on a warning with this code (repeatable)' },
} as const;

interface BudgetArgs {
  readonly 'max-requests'?: string | undefined;
  readonly 'max-time'?: string | undefined;
  readonly 'newest-first'?: boolean | undefined;
  readonly 'fail-on'?: readonly string[] | undefined;
}

export const budgetOptionsOf = (args: BudgetArgs) => ({
  maxRequests: args['max-requests'] === undefined ? undefined : Number(args['max-requests']),
  maxTime: args['max-time'],
  newestFirst: args['newest-first'],
  failOn: args['fail-on'],
});
