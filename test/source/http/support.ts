import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createHttpClients } from '../../../src/source/http/clients.js';
import { configOf, datasetOf, NOW, sourceAt } from '../../support/config.js';

/** Sleeping moves it on at once. */
export function fakeClock() {
  let now = NOW;
  return {
    now: () => now,
    elapsed: () => now - NOW,
    async sleep(ms, signal?) {
      signal?.throwIfAborted();
      now += ms;
    },
  };
}

/** The client of one source at `url`, closed with the test. */
export function clientAt(url, http = {}, { env = {}, source = {}, others = [], clock = fakeClock(), ...options } = {}) {
  const dataset = datasetOf(configOf([sourceAt(url, { ...source, http }), ...others]), env);
  const logs = [];
  const clients = createHttpClients({
    dataset,
    clock,
    env,
    emit: (event) => logs.push(event),
    random: () => 0,
    ...options,
  });
  onTestFinished(clients.close);
  const client = clients.clientFor(dataset.sources[0]);
  const requestOf = (path, more) => ({ url: new URL(path, url).href, method: 'GET', ...more });
  const get = (path = '/api', more = {}) => client.fetch(requestOf(path, more), ({ body }) => body.toString());
  const failure = (path = '/api', more = {}) =>
    get(path, more).then(
      (body) => Promise.reject(new Error(`expected a failure, got: ${body}`)),
      (error) => error,
    );
  return { client, clients, dataset, clock, logs, get, failure, requestOf };
}

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

export async function listen(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** A forward proxy that takes every request to the loopback server at `url`, whichever host it names. */
export async function proxyTo(url, { refuse = () => 0 } = {}) {
  const target = { host: '127.0.0.1', port: Number(new URL(url).port) };
  const seen = [];
  const server = createServer((incoming, response) => {
    const { pathname, search } = new URL(incoming.url);
    if (pathname !== '/robots.txt') seen.push(incoming);
    if (refuse(incoming)) return response.writeHead(refuse(incoming)).end();
    const options = {
      ...target,
      method: incoming.method,
      path: pathname + search,
      headers: incoming.headers,
      agent: false,
    };
    const onward = request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    incoming.pipe(onward.on('error', () => response.destroy()));
  }).on('connect', (incoming, socket) => {
    seen.push(incoming);
    if (refuse(incoming)) return socket.end(`HTTP/1.1 ${refuse(incoming)} No\r\n\r\n`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(target).on('error', () => socket.destroy())).pipe(socket);
  });
  return { url: `http://127.0.0.1:${await listen(server)}`, seen };
}

/** A new authority in `directory`, and a certificate of its making for 127.0.0.1. */
export function makeCertificate() {
  const directory = mkdtempSync(join(tmpdir(), 'backfill-tls-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  const make = (name, more) => {
    const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`;
    execFileSync('openssl', [...command.split(' '), ...more], { cwd: directory, stdio: 'pipe' });
  };
  make('authority', []);
  make(
    'site',
    '-CA authority.pem -CAkey authority.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE'.split(
      ' ',
    ),
  );
  const read = (name) => readFileSync(join(directory, name));
  return { directory, authority: join(directory, 'authority.pem'), key: read('site.key'), cert: read('site.pem') };
}
