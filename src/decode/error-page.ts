import { Failure } from '../model/failure.js';
import { type Document, noAnswer, type Quote } from './document.js';

// Phrases, not words: "No jobs found in Maintenance" is an honest empty page.
const BLOCK =
  /access (?:is )?denied|^(?:403 )?forbidden|captcha|(?:are you|not) a robot|(?:you are|you're) (?:a )?human|unusual traffic|(?:been|request|access) blocked|request (?:was )?rejected/i;
const TROUBLE =
  /^(?:error|maintenance|oops|50\d)\W*(?:$|\d)|^error:|(?:for|under|undergoing|scheduled|site) maintenance|maintenance mode|(?:service|temporarily|currently) (?:unavailable|down|offline)|bad gateway|gateway time-?out|(?:server|database|application|internal|unexpected|fatal) error|error (?:has )?occurred|something went wrong|too many requests|rate limit|try again later|be (?:right )?back (?:soon|shortly)|be right back|session (?:has )?expired|^(?:please )?(?:log|sign) ?in\W*$|(?:log|sign) ?in (?:required|to continue)/i;
const NOTHING_FOUND = /^(?:no|0|search) (?:\w+ )?(?:results|matches|found)/i;
/** A page with more text than this has other uses for these phrases, so only its headings are read. */
const SHORT_PAGE = 300;

/** The failure that an HTML page without records shows signs of. */
export function troubleOn(page: Document, quote: Quote): Failure | null {
  const [title, heading, subheading, body] = ['title', 'h1', 'h2', 'body'].map((path) => String(page.at(path) ?? ''));
  for (const text of [title, heading, subheading, body && body.length <= SHORT_PAGE ? body : '']) {
    if (!text || NOTHING_FOUND.test(text)) continue;
    if (BLOCK.test(text)) return new Failure('blocked', `the answer is a block page: ${quote(text)}`);
    if (TROUBLE.test(text)) return noAnswer(`the answer is an error page: ${quote(text)}`);
  }
  return null;
}
