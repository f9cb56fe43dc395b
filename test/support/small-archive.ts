import { json, serve, status } from './server.js';

/** Three records a day through 2020, with a total. `archive.fault` answers for whatever spans 2020-03-10. */
export async function smallArchive(fault = status(500)) {
  const records = Array.from({ length: 366 * 3 }, (_, id) => ({
    id,
    day: new Date(Date.UTC(2020, 0, 1 + Math.floor(id / 3))).toISOString().slice(0, 10),
    amount: id % 7,
  }));
  const archive = { records, fault, before: async () => {} };
  const site = await serve(async ({ query: { from, to } }) => {
    await archive.before();
    if (archive.fault && from <= '2020-03-10' && '2020-03-10' <= to) return archive.fault;
    const data = records.filter(({ day }) => from <= day && day <= to);
    return json({ total: data.length, data });
  });
  return Object.assign(archive, site);
}
