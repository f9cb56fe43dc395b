// node count.js DATABASE: prints how many rows a script has stored.
import { connect } from './connect.js';

const [location = ''] = process.argv.slice(2);
const db = await connect(location);
const [row] = await db.query<{ count: number }>('select count(*)::int as count from filings');
console.log(row?.count);
await db.close();
