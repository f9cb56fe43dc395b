import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createServer as createHttpsServer } from 'node:https';
import { createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { configOf, sourceAt } from '../../support/config.js';
import { clientAt, listen, makeCertificate, proxyTo } from './support.js';

const RECORDS = [1, 2, 3].map((id) => ({ id, day: '2020-01-15' }));

/** Node, Chrome and Firefox each list the three cipher suites of TLS 1.3 in an order of their own. */
function looksLikeChrome(hello) {
  const ciphers = 46 + hello[43];
  return hello.toString('hex', ciphers, ciphers + 8).includes('130113021303');
}

async function secureArchive(takes = (_hello) => true) {
  const { key, cert, ...files } = makeCertificate();
  const requests = [];
  const secure = createHttpsServer({ key, cert }, ({ url }, response) => {
    if (url === '/robots.txt') return response.writeHead(404).end();
    requests.push(url);
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ data: RECORDS, total: 3 }));
  });
  const gate = createServer((socket) =>
    socket.once('readable', () => {
      const hello = socket.read();
      if (!hello || !takes(hello)) return socket.destroy();
      socket.unshift(hello);
      secure.emit('connection', socket);
    }),
  );
  return { url: `https://127.0.0.1:${await listen(gate)}`, requests, ...files };
}

/** In a process of its own, as Node reads NODE_EXTRA_CA_CERTS only when it starts. */
function backfill({ url, directory, authority }, http, args) {
  const config = join(directory, 'backfill.json');
  writeFileSync(config, JSON.stringify(configOf(sourceAt(url, { total: 'total', http }))));
  const command = ['--import', 'tsx', resolve('src/cli/main.ts'), ...args, '--config', config, '--json'];
  const env = { PATH: process.env.PATH, NODE_EXTRA_CA_CERTS: authority };
  return new Promise((done) =>
    execFile(
      process.execPath,
      [...command, '--from', '2020-01-15', '--to', '2020-01-15'],
      { env },
      (error, stdout, stderr) => done({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

test('a whole run over HTTPS, through a tunnel', { timeout: 120_000 }, async () => {
  const site = await secureArchive();
  const proxy = await proxyTo(site.url);
  const { code, stdout, stderr } = await backfill(site, { proxies: [proxy.url] }, []);
  expect(code, stdout + stderr).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ complete: true, requests: site.requests.length, records: { new: 3 } });
  expect(proxy.seen[0].method).toBe('CONNECT');
});

test("a site that refuses Node's handshake takes the impersonated one", { timeout: 120_000 }, async () => {
  const site = await secureArchive(looksLikeChrome);
  expect((await clientAt(site.url).failure()).message).toMatch(/TLS handshake.*http\.impersonate/);
  expect((await backfill(site, { impersonate: 'firefox' }, ['preview'])).stdout).toContain(
    'broke off the TLS handshake',
  );
  const { code, stdout, stderr } = await backfill(site, { impersonate: 'chrome' }, ['preview']);
  expect(code, stdout + stderr).toBe(0);
  expect(JSON.parse(stdout).records).toHaveLength(3);
});

test.each([undefined, 'chrome'])(
  'a certificate of an unknown authority is refused; impersonate: %s',
  async (impersonate) => {
    const site = await secureArchive();
    const { message } = await clientAt(site.url, { impersonate }).failure();
    expect(message).toMatch(/certificate.*NODE_EXTRA_CA_CERTS/);
    expect(message).not.toContain('tries');
    expect(site.requests).toEqual([]);
  },
);
