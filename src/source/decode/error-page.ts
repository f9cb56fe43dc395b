import type { Failure } from '../../core/failure.js';
import { type Document, noAnswer, type Quote } from './document.js';

// These are whole phrases, since single words also occur on empty pages, as in "No jobs found in Maintenance".
const SIGNS = [
  /^(?:error|maintenance|oops|50\d)\W*(?:$|\d)|^error:|something went wrong/i,
  /(?:server|database|application|internal|unexpected|fatal) error|error (?:has )?occurred/i,
  /(?:for|under|undergoing|scheduled|site) maintenance|maintenance mode|be right back|be back (?:soon|shortly)/i,
  /(?:service|temporarily|currently) (?:unavailable|down|offline)|bad gateway|gateway time-?out/i,
  /too many requests|rate limit|try again later/i,
  /session (?:has )?expired|^(?:please )?(?:log|sign) ?in\W*$|(?:log|sign) ?in (?:required|to continue)/i,
  // The HTTP client names the block pages that it is sure of. These are the ones it let through.
  /access (?:is )?denied|captcha|a robot\b|unusual traffic|(?:been|request|access) blocked/i,
];
const NOTHING_FOUND = /^(?:no|0|search) (?:\w+ )?(?:results|matches|found)/i;
/** A page with more text than this has other uses for these phrases, so only its headings are read. */
const SHORT_PAGE = 300;

/** The failure that an HTML page without records shows signs of. */
export function troubleOn(page: Document, quote: Quote): Failure | null {
  const [title, heading, subheading, body] = ['title', 'h1', 'h2', 'body'].map((path) => String(page.at(path) ?? ''));
  for (const text of [title, heading, subheading, body && body.length <= SHORT_PAGE ? body : '']) {
    if (!text || NOTHING_FOUND.test(text)) continue;
    if (SIGNS.some((sign) => sign.test(text))) return noAnswer(`the answer is an error page: ${quote(text)}`);
  }
  return null;
}
