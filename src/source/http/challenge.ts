import type { CheerioAPI } from 'cheerio';
import { parseMarkup, startOf, visibleText } from './body-text.js';
import type { HttpAnswer } from './client.js';

/** A challenge page has little to read. One with more is the site's own, whatever it mentions or embeds. */
const MOST_TEXT = 1500;
const MOST_TEXT_OF_A_PLAIN_REFUSAL = 500;
const MOST_LINKS = 5;

/** Marks of the interstitial pages themselves. The sensor scripts that these vendors put on every page are not among them. */
const VENDORS: readonly (readonly [name: string, ...allOf: RegExp[]])[] = [
  [
    'Cloudflare',
    /\b_cf_chl_opt\b|\/orchestrate\/(chl_page|jsch|managed|captcha)\/|id="cf-browser-verification|class="cf-browser-verification/,
  ],
  [
    'Cloudflare',
    /<title>\s*(just a moment(\.\.\.|…)|attention required! \| cloudflare|access denied \|[^<]*cloudflare[^<]*)\s*</i,
  ],
  ['Akamai', /<title>\s*access denied\s*</i, /reference(\s|&#32;)(#|&#35;)|edgesuite/i],
  ['Akamai', /id=["']sec-(if-cpt|cpt-if)|\/_sec\/verify\?provider=interstitial/],
  ['DataDome', /["']geo\.captcha-delivery\.com|captcha-delivery\.com\/(captcha|interstitial|[ci]\.js)/],
  ['PerimeterX', /id=["']px-captcha|captcha\.px-cdn\.net\/|<title>\s*access to this page has been denied/i],
  [
    'Imperva',
    />\s*request unsuccessful\. incapsula incident id:|<iframe[^<>]+_Incapsula_Resource|<title>\s*pardon our interruption\s*</i,
  ],
  ['AWS WAF', /window\.gokuProps\b/],
];

const REFUSING_HEADLINE =
  /^(\d{3}\W+)?(access (is )?denied|forbidden|(request|access) (was )?(blocked|rejected)|(sorry, )?you('ve| have) been blocked|are you (a )?(human|robot)|(please )?(verify|confirm|prove) (that )?you('re| are) (a )?(human|not a (ro)?bot)|(human|bot|robot|security) (verification|check)|(please )?(complete|solve) the (captcha|security check)( to continue)?|captcha( (challenge|required|check|verification))?|checking your browser( before accessing .*)?)[.!?…\s]*$/i;
const REFUSING_WORDS =
  /\b(verify|confirm|prove) (that )?you('re| are) (a )?(human|not a (ro)?bot)|unusual traffic from your|(complete|solve) the captcha( below)? to (continue|proceed|access)/i;

/** Names the challenge or refusal page that the answer is, whatever its status. `selector` is that of a record. */
export function challengeIn(answer: HttpAnswer, selector?: string): string | undefined {
  const { headers, status, body } = answer;
  if (headers['cf-mitigated'] === 'challenge') return 'a Cloudflare challenge';
  if (/^(challenge|captcha)$/.test(headers['x-amzn-waf-action'] ?? '')) return 'an AWS WAF challenge';
  if (
    !/^\s*(<\?xml[^>]*>\s*)?<(!doctype html|!--|html|head|body|title|script|meta|h1|div|p\b|form|iframe)/i.test(
      body.toString('utf8', 0, 512),
    )
  ) {
    return undefined;
  }
  const markup = startOf(answer);
  if (status < 400 && Buffer.byteLength(markup) < body.length) return undefined;
  const page = parseMarkup(markup);
  const text = visibleText(page);
  if (text.length > MOST_TEXT) return undefined;
  const [vendor] = VENDORS.find(([, ...marks]) => marks.every((mark) => mark.test(markup))) ?? [];
  if (vendor) return `${/^[AI]/.test(vendor) ? 'an' : 'a'} ${vendor} challenge`;

  // Without a vendor's mark, only a page that has next to nothing else on it counts.
  const isBare =
    text.length <= MOST_TEXT_OF_A_PLAIN_REFUSAL &&
    (markup.match(/<a\s/gi) ?? []).length <= MOST_LINKS &&
    !/<(article|td|li)\b/i.test(markup);
  if (!isBare && status < 400) return undefined;
  const headlines = [/<title\b[^<>]*>([^<]*)/i, /<h1\b[^<>]*>([^<]*)/i].map(
    (tag) => tag.exec(markup)?.[1]?.trim() ?? '',
  );
  const refuses = headlines.some((line) => REFUSING_HEADLINE.test(line));
  const asks = REFUSING_WORDS.test(text) && (!headlines.every(Boolean) || /captcha|turnstile/i.test(markup));
  if (!refuses && !asks) return undefined;
  if (status < 400 && selector && hasElement(page, selector)) return undefined;
  return /captcha|human|bot\b|browser/i.test(markup) ? 'a captcha challenge' : 'an access-denied page';
}

function hasElement(page: CheerioAPI, selector: string): boolean {
  try {
    return page(selector).length > 0;
  } catch {
    // The path of a JSON or XML source need not be a selector.
    return false;
  }
}
