const EXPLAINABLE = /^\s*\(?(select|with|insert|update|delete)\b[^;]*$/;

function rowsIn(node) {
  const removed = (node['Rows Removed by Filter'] ?? 0) + (node['Rows Removed by Join Filter'] ?? 0);
  const own = (node['Actual Rows'] + removed) * node['Actual Loops'];
  return (node.Plans ?? []).reduce((sum, child) => sum + rowsIn(child), own);
}

/**
 * Measures work without timing it. Each statement of a transaction is first run under `explain analyze`, and undone.
 * Gives the statement whose plans handled most rows, over all the times that it was sent.
 */
export async function costliestStatement({ pool }, work) {
  const totals = new Map<string, number>();
  const watched = new Set<{ query?: unknown }>();
  function watch(client) {
    if (watched.has(client)) return;
    watched.add(client);
    const send = client.query.bind(client);
    let isInTransaction = false;
    async function explain(text, values) {
      await send('savepoint measured');
      const { rows } = await send(`explain (analyze, timing off, format json) ${text}`, values);
      await send('rollback to measured; release measured');
      totals.set(text, (totals.get(text) ?? 0) + rowsIn(JSON.parse(rows[0]['QUERY PLAN'])[0].Plan));
      return send(text, values);
    }
    client.query = (text, values) => {
      if (typeof text !== 'string') return send(text, values);
      if (/^(begin|start transaction|commit|rollback)\b/.test(text)) isInTransaction = /^(begin|start)/.test(text);
      return isInTransaction && EXPLAINABLE.test(text) ? explain(text, values) : send(text, values);
    };
  }
  pool.on('acquire', watch);
  try {
    await work();
  } finally {
    pool.off('acquire', watch);
    for (const client of watched) delete client.query;
  }
  const [text, rows] = [...totals].reduce((most, each) => (each[1] > most[1] ? each : most));
  return { text, rows };
}
