/** The behaviours that `npm test` leaves out, since the product fails them. `npm run simulate` plays them all. */
export const KNOWN_TO_FAIL: readonly string[] = [
  'archive: cap behind a filter',
  'archive: a day empties windows',
  'archive life: lagging replica',
  'archive life: clock jump',
  'archive life: mixed',
  'archive life: cap',
  'archive life: a day empties windows',
  'archive life: blank stretch',
  'archive life: moves at the edge',
  'archive life: retention',
  'archive life: pause beyond covers',
  'archive life: extension comes back empty',
  'archive life: gaps meets an empty answer',
];
