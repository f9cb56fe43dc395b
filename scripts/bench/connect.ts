// What the two scripts need of a database, for a Postgres URL or the directory of a PGlite.
import { pipeline } from 'node:stream/promises';

export interface Connection {
  query<Row>(text: string, values?: unknown[]): Promise<Row[]>;
  copy(table: string, text: string): Promise<unknown>;
  close(): Promise<void>;
}

export async function connect(location: string): Promise<Connection> {
  if (!/^postgres(ql)?:/.test(location)) {
    const { PGlite } = await import('@electric-sql/pglite');
    const db = await PGlite.create(location);
    return {
      query: async <Row>(text: string, values?: unknown[]) => (await db.query<Row>(text, values)).rows,
      copy: (table, text) => db.query(`copy ${table} from '/dev/blob'`, [], { blob: new Blob([text]) }),
      close: () => db.close(),
    };
  }
  const [{ default: pg }, { from }] = await Promise.all([import('pg'), import('pg-copy-streams')]);
  const client = new pg.Client(location);
  await client.connect();
  return {
    query: async (text, values) => (await client.query(text, values)).rows,
    copy: (table, text) => pipeline([text], client.query(from(`copy ${table} from stdin`))),
    close: () => client.end(),
  };
}
