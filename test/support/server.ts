import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

export const reply = (body, type, status = 200, headers = {}) => ({
  status,
  body,
  headers: { 'content-type': type, ...headers },
});
export const json = (value, status = 200, headers = {}) =>
  reply(JSON.stringify(value), 'application/json', status, headers);
export const html = (body, status = 200) =>
  reply(`<!doctype html><html><body>${body}</body></html>`, 'text/html; charset=utf-8', status);
export const status = (code, headers = {}) => reply(`status ${code}`, 'text/plain', code, headers);

/**
 * A loopback server that closes with the test. `handle` gives a reply, or a function that takes the raw response.
 * Requests for robots.txt get `robots`, and are not listed.
 */
export async function serve(handle, { robots = status(404) } = {}) {
  const site = { url: '', requests: [] };
  const server = createServer(async (incoming, response) => {
    const url = new URL(incoming.url, site.url);
    const request = {
      at: performance.now(),
      method: incoming.method,
      url: incoming.url,
      path: url.pathname,
      query: Object.fromEntries(url.searchParams),
      headers: incoming.headers,
      body: Buffer.concat(await incoming.toArray()).toString(),
    };
    const isRobots = request.path === '/robots.txt';
    if (!isRobots) site.requests.push(request);
    const answer = isRobots ? robots : await handle(request);
    if (typeof answer === 'function') answer(response);
    else response.writeHead(answer.status, answer.headers).end(answer.body);
  });
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  site.url = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return site;
}
