import type { FetchFunction } from 'date-backfill';

interface Job {
  id: string;
  state: 'running' | 'done' | 'failed';
  error?: string;
  rows?: number;
  download?: string;
}

export const fetch: FetchFunction<{ base: string }> = async ({ from, to, options, fetch }) => {
  const started = await fetch(`${options.base}/exports`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ from, to }),
  });
  let job: Job = await started.json();
  // This loop needs no sleep, as `http.delay` paces its requests.
  while (job.state === 'running') job = await (await fetch(`${options.base}/exports/${job.id}`)).json();
  if (!job.download) throw new Error(`export ${job.id} failed: ${job.error}`);
  return { records: await (await fetch(job.download)).json(), total: job.rows };
};
