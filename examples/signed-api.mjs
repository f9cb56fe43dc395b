import { createHmac, randomUUID } from 'node:crypto';

/** @type {import('date-backfill').RequestFunction<{ keyId: string, secret: string }>} */
export const request = (request, { options }) => {
  const { pathname, search } = new URL(request.url);
  const time = String(Date.now());
  const nonce = randomUUID();
  const signed = [time, nonce, request.method, pathname + search, request.body ?? ''].join('\n');
  const signature = createHmac('sha256', options.secret).update(signed).digest('hex');
  return {
    ...request,
    headers: { ...request.headers, 'x-key': options.keyId, 'x-time': time, 'x-nonce': nonce, 'x-signature': signature },
  };
};
