import { expect, test } from 'vitest';
import { readCurl } from '../../src/operations/init/curl.js';
import { json, reply, serve, status } from '../support/server.js';
import { between, idsOf, init, JUNE, MARCH, plain } from './support.js';

const URL = 'https://example.org/api?a[0]=1&b=x%20y';
const BODY = `{"q":"it's \\"100%\\" ok!"}`;

const COPIES = {
  Chrome: String.raw`curl 'https://example.org/api?a\[0\]=1&b=x%20y' \
  -H 'accept: */*' \
  -b 's=1' \
  --data-raw $'{"q":"it\'s \\"100%\\" ok\u0021"}' \
  --compressed`,
  Firefox: String.raw`curl '${URL}' --globoff --compressed -X POST -H 'accept: */*' -H 'Cookie: s=1' --data-raw $'{"q":"it\'s \\"100%\\" ok\041"}'`,
  Safari: String.raw`curl '${URL}' \
-X 'POST' \
-H 'accept: */*' \
-H 'Cookie: s=1' \
--data-binary $'{"q":"it\'s \\"100%\\" ok!"}'`,
  'Windows cmd': String.raw`curl ^"https://example.org/api?a^\[0^\]=1^&b=x^%^20y^" ^
  -H ^"accept: */*^" ^
  -b ^"s=1^" ^
  --data-raw ^"^{^\^"q^\^":^\^"it's ^\^\^\^"100^%^\^\^\^" ok^!^\^"^}^"`,
};

const SAVED = {
  'as it is': (text) => text,
  'with CRLF': (text) => `${text}\n`.replaceAll('\n', '\r\n'),
  'with blanks after its lines': (text) => text.replaceAll('\n', '  \n'),
  'under a title, with a prompt and a pipe': (text) => `My request\n\n$ ${text} | jq .\n`,
};

for (const [way, save] of Object.entries(SAVED)) {
  test.each(Object.entries(COPIES))(`%s, ${way}`, (_, text) => {
    const { url, ...rest } = readCurl(save(text));
    expect(url.href).toBe(URL);
    expect(rest).toEqual({
      method: 'POST',
      body: BODY,
      headers: [
        ['accept', '*/*'],
        ['Cookie', 's=1'],
      ],
    });
  });
}

test('-G puts the data in the query, and nothing is expanded', () => {
  const { url, method } = readCurl('curl -sSLG https://example.org/?a=1 --data-urlencode "q=$(id) $HOME"');
  expect([method, url.searchParams.get('q')]).toEqual(['GET', '$(id) $HOME']);
});

test.each([
  ['wget https://example.org/hunter2', /not a curl command/],
  [' \n', /is empty/],
  ["curl 'https://example.org/hunter2", /quote is not closed/],
  ['curl -H "Cookie: hunter2"', /no http/],
  ['curl https://example.org -d @hunter2', /names a file/],
  ['curl https://example.org -F a=hunter2', /not supported/],
  ['curl https://example.org/hunter2 -X DELETE', /only a GET/],
  ['curl https://example.org/hunter2 ;\ncurl https://example.org/2', /several commands/],
  ['curl ‘https://example.org/hunter2’', /typographic quotes/],
])('%s is refused, without being quoted', (text, message) => {
  expect(() => readCurl(text)).toThrow(message);
  expect(() => readCurl(text)).not.toThrow(/hunter2/);
});

test('secrets go to variables, with which the config works', async () => {
  const site = await serve(({ query, headers, body }) => {
    const { password, check } = JSON.parse(body);
    const given = [
      headers.cookie,
      headers.authorization,
      headers['x-csrf-token'],
      query.api_key,
      query.sig,
      password,
      check,
    ];
    const isKnown =
      String(given) === 'sid=SECRET0001; x=1,Bearer SECRET0002,SECRET0003,SECRET+4,SECRET/5,SECRET6,SECRET0001';
    return isKnown && !headers['if-none-match'] ? json(between(query.from, query.to).map(plain)) : status(401);
  });
  const { draft, events, source, fetch } = await init(
    `curl '${site.url}/api?${MARCH}&api_key=SECRET%2B4&sig=SECRET%2F5&keyword=key' -b 'sid=SECRET0001; x=1'
      -H 'authorization: Bearer SECRET0002' -H 'X-CSRF-Token: SECRET0003' -H 'If-None-Match: "a"'
      -H 'Referer: ${site.url}/page?t=SECRET7' -d '{"password":"SECRET6","check":"SECRET0001"}'`,
  );
  expect(JSON.stringify([draft, events])).not.toContain('SECRET');
  expect(source.url_template).toContain('keyword=key');
  const env = {
    SOURCE_COOKIE: 'sid=SECRET0001; x=1',
    SOURCE_TOKEN: 'SECRET0002',
    SOURCE_CSRF_TOKEN: 'SECRET0003',
    SOURCE_API_KEY: 'SECRET+4',
    SOURCE_SIG: 'SECRET%2F5',
    SOURCE_PASSWORD: 'SECRET6',
    SOURCE_CHECK: 'SECRET0001',
  };
  expect(draft.variables.map(({ name }) => name)).toEqual(Object.keys(env));
  expect(idsOf(await fetch(JUNE.from, JUNE.end, env))).toEqual(JUNE.ids);
});

test('a login in a pasted URL becomes basic auth', async () => {
  const site = await serve(({ headers }) =>
    headers.authorization === `Basic ${btoa('ann:SECRET@1')}` ? json([{ id: 1 }, { id: 2 }]) : status(401),
  );
  const { draft, source } = await init(site.url.replace('//', '//ann:SECRET%401@'));
  expect(source.http.auth).toEqual({ type: 'basic', username: '${SOURCE_USER}', password: '${SOURCE_PASSWORD}' });
  expect(draft.text).not.toContain('SECRET');
});

test('a refusal that repeats a secret does not show it', async () => {
  const site = await serve(({ url }) => reply(`no session SECRET0001 at ${url}`, 'text/plain', 403));
  const error = await init(`curl '${site.url}/?token=SECRET0002' -b 'a=1; sid=SECRET0001'`).catch((thrown) => thrown);
  expect(error.message).toMatch(/blocked the request: HTTP 403: no session/);
  expect(error.message).not.toContain('SECRET');
});

test.each(['apikey', 'appid', 'page_access_token', 'subscription-key', 'X-Amz-Signature', 'PHPSESSID'])(
  '%s in a pasted URL is a secret, and its look-alikes are not',
  async (name) => {
    const site = await serve(() => json([{ id: 1 }, { id: 2 }]));
    const { draft } = await init(`${site.url}/?author=ann&sort_key=day&session=2020&${name}=SECRET`);
    expect(draft.text).toContain('/?author=ann&sort_key=day&session=2020\n');
    expect(draft.text).not.toContain('SECRET');
  },
);
