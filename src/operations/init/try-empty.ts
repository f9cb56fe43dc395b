import { Failure } from '../../core/failure.js';
import { unitAround } from '../../core/grid.js';
import type { Asker, TrialRequest } from './asker.js';
import { type Guess, sure, unsure } from './findings.js';
import { envelopeOf } from './guess-list.js';
import { datesFor, type WindowGuess } from './try-window.js';

export type EmptyKeys = { readonly status: number } | { readonly path: string; readonly equals: string } | undefined;

/** A Sunday before most archives begin. */
const LONG_AGO = Date.UTC(1990, 0, 7, 12);
const SAYS_NONE = /^(?:no|zero|0)[ _]?(?:matching )?(?:records?|results?|data|match|items|rows)\D*$/i;

/** How the source says "no records", where a run would take that for a failure. */
export async function tryEmpty(
  asker: Asker,
  firstPage: TrialRequest,
  { dates, window, zone }: WindowGuess,
  records: string | undefined,
): Promise<Guess<EmptyKeys>> {
  const span = unitAround(dates.unit, LONG_AGO, zone);
  const look = await asker
    .look({ ...firstPage, dates: datesFor(dates, span, zone, window) })
    .catch((error: unknown) => {
      if (error instanceof Failure) return error;
      throw error;
    });
  if (look instanceof Failure) {
    if (look.details.status !== 404) return sure(undefined);
    if (dates.kind === 'single') return sure({ status: 404 });
    return unsure({ status: 404 }, 'empty', 'A day in 1990 gave a 404. Take this out if a 404 can mean anything else.');
  }
  if (look.document.records(records)) return sure(undefined);
  const said = [...envelopeOf(look.document, records)].find(([, value]) => SAYS_NONE.test(String(value)));
  return sure(said && { path: said[0], equals: String(said[1]) });
}
