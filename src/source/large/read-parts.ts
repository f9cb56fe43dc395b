import { INDEX } from '../../records/outside.js';
import { pathText, takesLast } from '../../records/path.js';
import { countIn, cutIn, errorIn, type Find, finderOf } from '../answer-values.js';
import { decoderOfMember, formatOfMember } from '../decode/decode.js';
import { noAnswer } from '../decode/document.js';
import { binaryFormatOf } from '../decode/formats.js';
import type { Member } from '../decode/unpack.js';
import type { Endpoint } from '../endpoint.js';
import type { HttpAnswer } from '../http/client.js';
import {
  bodyOptionsOf,
  type DecodedPage,
  decodeContextOf,
  emptyPage,
  isEmptyStatus,
  noList,
  reportedError,
  requireTotal,
  saysEmpty,
} from '../read-page.js';
import { recordsOf, shapeOf } from '../records-of.js';
import type { WindowRequest } from '../source.js';
import { fileInMemory } from './byte-file.js';
import { documentsOf, isReadInParts, largeTextOf } from './documents.js';
import { checkMembers, type LargeMember, packedMembers, packingOf } from './members.js';
import { piecesOf } from './pieces.js';
import { type SizeLimits, tooLarge } from './size-limits.js';
import { canWatch, WatchedValues } from './watched-values.js';

const MOST_ROWS = 2000;
/** A packed body that is this many times below the size of a small one is taken to be small. */
const USUAL_EXPANSION = 64;

/** Whether the config and the request allow a page to come in parts. */
export function allowsParts({ source }: Endpoint, request: WindowRequest): boolean {
  // The reading of a feed or an open end judges each page as a whole, and a divided window's rows wait in memory.
  const isJudgedWhole = source.kind === 'feed' || source.window.end === 'open' || request.divideAt !== undefined;
  const isOnePlainAnswer = !source.pagination && source.render_mode !== 'browser' && typeof source.records !== 'object';
  return isOnePlainAnswer && !isJudgedWhole && canWatch(source);
}

const nameOf = ({ url }: HttpAnswer) => new URL(url).pathname;

/** In JSON Lines with `records`, each line has lists of its own. Otherwise the whole file is one list. */
const hasListPerLine = ({ source }: Endpoint, format: string) => format === 'jsonl' && source.records !== undefined;

function isMemberInParts(endpoint: Endpoint, answer: HttpAnswer, start: Member): boolean {
  const format = formatOfMember(answer, start, bodyOptionsOf(endpoint));
  if (!isReadInParts(format) || binaryFormatOf(start.bytes) || packingOf(start.bytes)) return false;
  const { name, outsidePaths } = shapeOf(endpoint.dataset, endpoint.source);
  return hasListPerLine(endpoint, format) || (name === 'rows' && outsidePaths.every((path) => path === INDEX));
}

/** Whether an answer that starts with this `body` may be one to read in parts. Of a packed one, that shows only later. */
export function mayBeInParts(endpoint: Endpoint, start: HttpAnswer): boolean {
  const { source } = endpoint;
  if (start.status >= 300 || isEmptyStatus(source, start.status)) return false;
  const packing = packingOf(start.body);
  if (packing) return packing === source.unpack && (!source.format || isReadInParts(source.format));
  return source.unpack !== 'zip' && isMemberInParts(endpoint, start, { name: nameOf(start), bytes: start.body });
}

/** The members of an answer that is to be read in parts, or else the answer with its whole body. Throws a `Failure`. */
export async function partsOrWhole(
  endpoint: Endpoint,
  answer: HttpAnswer,
  limits: SizeLimits,
): Promise<LargeMember[] | HttpAnswer> {
  const { body, file = fileInMemory(body) } = answer;
  const packing = packingOf(body);
  if (file.size > limits.small / (packing ? USUAL_EXPANSION : 1) && mayBeInParts(endpoint, answer)) {
    if (file.size > limits.streamed) throw tooLarge(limits.streamed);
    const packed = packedMembers(file, nameOf(answer), packing, bodyOptionsOf(endpoint));
    const members = await checkMembers(
      packed,
      (start) => isMemberInParts(endpoint, answer, start),
      limits,
      endpoint.signal,
    );
    if (members) return members;
  }
  if (file.size > limits.held) throw tooLarge(limits.held);
  return answer.file ? { ...answer, body: await file.read(0, file.size) } : answer;
}

/**
 * What `readPage` makes of the whole answer, in parts. The last has no entries, and has the total and the cut. A fault may
 * show only at the end, so the parts before a `Failure` are void.
 */
export async function* readParts(
  endpoint: Endpoint,
  answer: HttpAnswer,
  members: readonly LargeMember[],
  limits: SizeLimits,
): AsyncGenerator<DecodedPage> {
  const { dataset, source, signal } = endpoint;
  const options = bodyOptionsOf(endpoint);
  const context = decodeContextOf(endpoint, answer.url);
  const { quote } = context;
  const empty = emptyPage(answer.url);
  const watched = new WatchedValues(source);
  const find = finderOf(answer, watched);
  // What a path of the last row finds may still change, so it cannot stop the reading of records.
  const findKnown: Find = (path) => (takesLast(pathText(path)) ? undefined : find(path));
  let hasEntries = false;
  let garbled = false;
  /** The start of the first member that lacks its list. */
  let withoutList: string | undefined;

  for (const member of members) {
    const format = formatOfMember(answer, member, options);
    const pieces = () => {
      const decode = decoderOfMember(answer, member.bytes, format, options);
      return piecesOf(member.chunks(), (bytes, hasMore) => {
        signal?.throwIfAborted();
        return decode(bytes, hasMore);
      });
    };
    const text = await largeTextOf(pieces, limits.row);
    let index = 0;
    for await (const document of documentsOf(format, text, context)) {
      if (member === members[0]) watched.add(document);
      garbled ||= source.encoding !== undefined && document.text.includes('\ufffd');
      // The rest is still read, since it may hold a fault or a value that says more.
      if (withoutList !== undefined || saysEmpty(source, findKnown) || errorIn(source, findKnown, undefined) !== null)
        continue;
      const entries = recordsOf(dataset, source, document, quote, index);
      if (!entries) withoutList = text.head;
      if (!entries) continue;
      if (!hasListPerLine(endpoint, format)) index += entries.length;
      for (let at = 0; at < entries.length; at += MOST_ROWS) {
        hasEntries = true;
        yield { ...empty, entries: entries.slice(at, at + MOST_ROWS) };
      }
    }
  }

  if (saysEmpty(source, find)) {
    if (hasEntries) throw noAnswer('the answer has records, and then says at `empty` that there are none');
    return yield empty;
  }
  const error = errorIn(source, find, undefined);
  if (error !== null) throw reportedError(quote(error));
  const total = source.total ? countIn(find(source.total)) : null;
  if (withoutList !== undefined && (total !== 0 || hasEntries)) throw noList(source, quote(withoutList));
  if (hasEntries) requireTotal(source, find, quote);
  yield { ...empty, total, cut: cutIn(source, find), garbled };
}
