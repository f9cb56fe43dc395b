import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export type Inspect = (bytes: Buffer, connection: Socket) => 'before' | 'after' | undefined;

export interface Relay {
  readonly url: string;
  inspect: Inspect | null;
  close(): void;
}

/**
 * Stands between backfill and the database at `url`. `relay.inspect` sees what backfill sends, and may cut that
 * connection `before` the server gets it, or `after`, so that only the reply is lost.
 */
export async function startRelay(url: string): Promise<Relay> {
  const { hostname, port } = new URL(url);
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: hostname, port: Number(port || 5432), noDelay: true });
    for (const socket of [client, upstream]) socket.on('error', () => {});
    upstream.on('data', (bytes) => client.write(bytes)).on('close', () => client.end());
    client.on('close', () => upstream.end());
    client.on('data', (bytes) => {
      const cut = relay.inspect?.(bytes, client);
      if (cut !== 'before') upstream.write(bytes);
      if (cut) client.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const relay: Relay = { url: Object.assign(new URL(url), { host }).href, inspect: null, close: () => server.close() };
  return relay;
}
