// node count.mjs DATABASE: prints how many rows a script has stored.
import { connect } from './connect.mjs';

const db = await connect(process.argv[2]);
console.log((await db.query('select count(*)::int as count from filings')).rows[0].count);
await db.close();
