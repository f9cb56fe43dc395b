import { expect, test } from 'vitest';
import { keyedHash, Redaction } from '../../src/records/redaction.js';
import { entryOfValue } from '../../src/records/row-maker.js';

const MAIL = 'ann@example.org';
const HASH = keyedHash('k', MAIL);
const redaction = (redact, more = {}) => new Redaction({ name: 'site', redact: { ...redact, key: 'k' }, ...more });

test.each([
  ['an equal value elsewhere stays', { drop: ['age'] }, { id: 5, age: 5 }, { id: 5 }],
  [
    'a list of objects',
    { hash: ['to.mail'] },
    { to: [{ mail: MAIL }, { mail: null }] },
    { to: [{ mail: HASH }, { mail: null }] },
  ],
  [
    'every match of a filter',
    { drop: ['c[t=p].v'] },
    {
      c: [
        { t: 'p', v: 1 },
        { t: 'x', v: 2 },
        { t: 'p', v: 3 },
      ],
    },
    { c: [{ t: 'p' }, { t: 'x', v: 2 }, { t: 'p' }] },
  ],
  ['columns named by their path', { drop: ['owner'] }, { id: 1, 'owner.email': MAIL }, { id: 1 }],
  [
    'XML, from outside',
    { drop: ['../by'] },
    { '#xml': { id: '1', '#outside': { '../by': MAIL } } },
    { '#xml': { id: '1', '#outside': {} } },
  ],
  ['a row that is a list', { drop: ['1'] }, [1, MAIL, 3], [1, null, 3]],
  ['a value from outside', { hash: ['../owner.mail'] }, { '../owner': { mail: MAIL } }, { '../owner': { mail: HASH } }],
  [
    'XML with a prefix and an attribute',
    { hash: ['mail'], drop: ['who.@tel'] },
    { '#xml': { 'dc:mail': MAIL, who: { '@tel': '555', '#text': 'Ann' }, '#prefixes': ['dc'] } },
    { '#xml': { 'dc:mail': HASH, who: { '#text': 'Ann' }, '#prefixes': ['dc'] } },
  ],
  [
    'HTML, with the link that repeats the text',
    { hash: ['a'], drop: ['.tel', '@data-ip'] },
    { '#html': `<li data-ip="1"><a href="mailto:${MAIL}">${MAIL}</a><b class="tel">555</b></li>`, base: 'http://x/' },
    { '#html': `<li><a href="mailto:${HASH}">${HASH}</a><b class="tel"></b></li>`, base: 'http://x/' },
  ],
])('redacts the raw form: %s', (_, redact, raw, expected) => {
  expect(redaction(redact).ofEntry(entryOfValue(raw)).raw()).toEqual(expected);
});

test('a path may name a mapped field, or a place on a detail page', () => {
  const mapped = redaction({ hash: ['mail'] }, { map: { mail: ['owner.email'] } });
  expect(mapped.ofEntry(entryOfValue({ owner: { email: MAIL } })).raw()).toEqual({ owner: { email: HASH } });
  const detail = { map: { seller: ['owner'], tel: ['contact.tel'] } };
  const fields = { seller: { email: MAIL, id: 1 }, tel: '555' };
  expect(redaction({ hash: ['owner.email'], drop: ['contact'] }, { detail }).ofDetail(fields)).toEqual({
    seller: { email: HASH, id: 1 },
  });
});

test('a path that no record has is named', () => {
  const typo = redaction({ drop: ['tel', 'emial'] });
  for (let id = 0; id < 5; id++) typo.ofEntry(entryOfValue({ id, tel: '555', email: MAIL }));
  expect(typo.warnings()).toMatchObject([{ code: 'unused_redact', message: expect.stringContaining('has emial,') }]);
});
