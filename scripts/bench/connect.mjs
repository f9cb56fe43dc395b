// What the two scripts need of a database, for a Postgres URL or the directory of a PGlite.
import { pipeline } from 'node:stream/promises';

export async function connect(location) {
  if (!/^postgres(ql)?:/.test(location)) {
    const { PGlite } = await import('@electric-sql/pglite');
    const db = await PGlite.create(location);
    return {
      query: (text, values) => db.query(text, values),
      copy: (table, text) => db.query(`copy ${table} from '/dev/blob'`, [], { blob: new Blob([text]) }),
      close: () => db.close(),
    };
  }
  const [{ default: pg }, { from }] = await Promise.all([import('pg'), import('pg-copy-streams')]);
  const client = new pg.Client(location);
  await client.connect();
  return {
    query: (text, values) => client.query(text, values),
    copy: (table, text) => pipeline([text], client.query(from(`copy ${table} from stdin`))),
    close: () => client.end(),
  };
}
