import pLimit from 'p-limit';
import type { Row } from '../core/row.js';
import type { Target } from './collected.js';
import type { Harvest } from './harvest.js';
import type { HttpAnswer, HttpRequest } from './http/client.js';
import { type PagePlace, type ReadPage, readPage, statusesToRead } from './read-page.js';

/** There is one thread to read them. Taken in turn, the first is being stored while the others are still bytes. */
const inTurn = pLimit(1);

function fetchInTurn<T>(
  target: Target,
  request: HttpRequest,
  place: PagePlace,
  use: (page: ReadPage) => T | Promise<T>,
): Promise<T> {
  const answers = statusesToRead(target.source, place.isFirst);
  const read = (answer: HttpAnswer) => inTurn(async () => use(await readPage(target, answer, place)));
  return target.client.fetch({ ...request, answers }, read);
}

export const fetchPage = (target: Target, request: HttpRequest, place: PagePlace): Promise<ReadPage> =>
  fetchInTurn(target, request, place, (page) => page);

/** The harvest's next page, and its rows. */
export const fetchRows = (target: Target, request: HttpRequest, harvest: Harvest): Promise<[ReadPage, Row[]]> =>
  fetchInTurn(target, request, harvest.place, async (page) => [page, await harvest.read(page)]);
