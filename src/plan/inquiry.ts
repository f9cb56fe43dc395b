import { type Answer, hasRows, isFarSmaller, isRound, LEAST_CAP } from '../judge/answer.js';
import type { Docket } from '../judge/docket.js';
import { rowsIn } from '../judge/profile.js';
import { contains, encloses, hull, overlaps, widthOf } from '../model/span.js';
import { type Order, unitAt } from './order.js';

/** Before a short answer is believed: is the row that it lacks still there, and does the window lack it again? */
export function inquire(about: Answer, { dossier: { edges }, targets }: Docket): Order {
  const { span } = about;
  const [unit = span.start] = about.missing.keys();
  const atUnprovedEdge = (unit === span.start || unit === span.end - 1) && !(edges.first && edges.last);
  if (about.inquiry === 'none' && (about.lacksEarlierRows || atUnprovedEdge)) {
    return { span: unitAt(unit), purpose: 'known_row', about, expects: unit };
  }
  return { span, purpose: targets.some((target) => encloses(target, span)) ? 'again' : 'larger_answer', about };
}

/** A unit asked for by itself, and too small for any cap to bite, lacks a known row: the source has lost it. */
export const showsRowGone = ({ expects, about }: Order, answer: Answer, { dossier }: Docket): boolean =>
  expects !== undefined &&
  answer.missing.has(expects) &&
  (answer.rows < LEAST_CAP || isFarSmaller(answer, dossier.era) || answer.rows < (about?.rows ?? 0));

export function concludeInquiry(
  about: Answer,
  order: Order,
  answer: Answer | null,
  { dossier, pending }: Docket,
): void {
  if (answer && order.purpose === 'known_row' && about.inquiry === 'none') about.inquiry = 'unit_asked';
  else if (!answer || order.purpose === 'known_row') about.inquiry = 'confirmed';
  else if (answer.missing.size > 0) {
    about.inquiry = 'confirmed';
    answer.inquiry = 'confirmed';
  } else {
    about.inquiry = 'explained';
    if (hasRows(about)) dossier.lively ||= !about.lacksEarlierRows;
    else {
      // One empty answer was false, so the others need a second asking too.
      dossier.flaky = true;
      for (const other of pending.keys()) if (!hasRows(other)) other.silences = [other.span];
    }
  }
}

export function concludeCopies(about: Answer, unit: Answer | null): void {
  if (unit && unit.copies > 0) about.copiesAreReal = true;
  else if (unit) about.saidShort = `${about.distinct} distinct rows of a total of ${about.total}`;
}

/** Whether the parts bear the whole out. If so, it is marked. */
export function concludeHalves(whole: Answer, parts: readonly (Answer | null)[], { dossier, limits }: Docket): boolean {
  const mayBeMerelyLargest = (part: Answer) =>
    widthOf(part.span) === 1 && !isRound(part.rows) && !limits.cap && dossier.terms.rememberedCap === null;
  const agreeing = parts.filter(
    (part): part is Answer =>
      part !== null &&
      !part.saidShort &&
      part.missing.size === 0 &&
      (part.rows < whole.rows || mayBeMerelyLargest(part)),
  );
  const span = hull(agreeing.map((part) => part.span));
  const lacking = [...whole.missing.keys()];
  const holes = whole.silences.filter((silence) => lacking.some((unit) => contains(silence, unit)));
  // Where the whole was cut, its parts have had the look at its inside that `interior` needs.
  if (limits.cap?.cuts.includes(whole) && agreeing.some((part) => rowsIn(whole, part.span) >= whole.units.length / 3))
    dossier.interiorChecked = true;
  if (!span || agreeing.length < parts.length) return false;
  if (lacking.some((unit) => contains(span, unit) && !holes.some((hole) => contains(hole, unit)))) return false;
  whole.halves = { span, parts: agreeing };
  whole.silences = whole.silences.filter(
    (silence) =>
      holes.includes(silence) ||
      !overlaps(silence, span) ||
      agreeing.some((part) => widthOf(part.span) > widthOf(silence) && overlaps(part.span, silence)),
  );
  if (lacking.length === 0) dossier.whole.push(whole);
  return true;
}
