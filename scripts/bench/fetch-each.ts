// node fetch-each.js SOURCE SYMBOLS FROM TO: fetches each symbol's prices once, parses them, and prints how many came.
import { CONCURRENCY, symbolsOf } from './market.js';

const [source = '', count, from, to] = process.argv.slice(2);
const waiting = symbolsOf(Number(count));
let rows = 0;

async function fetchAll() {
  for (let symbol = waiting.pop(); symbol; symbol = waiting.pop()) {
    const response = await fetch(new URL(`/prices?symbol=${symbol}&from=${from}&to=${to}`, source));
    const { data } = JSON.parse(await response.text());
    rows += data.length;
  }
}

await Promise.all(Array.from({ length: CONCURRENCY }, fetchAll));
console.log(rows);
