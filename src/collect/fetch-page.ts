import type { HttpRequest } from '../http/client.js';
import type { Target } from './collected.js';
import { type Page, type PagePlace, readPage, statusesToRead } from './read-page.js';

export function fetchPage(target: Target, request: HttpRequest, place: PagePlace): Promise<Page> {
  const answers = statusesToRead(target.source, place.isFirst);
  return target.client.fetch({ ...request, answers }, (answer) => readPage(target, answer, place));
}
