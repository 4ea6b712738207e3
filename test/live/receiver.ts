import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { onTestFinished } from 'vitest';

export const SECRET = `whsec_${Buffer.alloc(24, 7).toString('base64')}`;

/** A webhook's receiver on loopback, which checks each signature. `answer` gives the status for a request. */
export async function startReceiver(answer = (_request, _response): number | Promise<number> => 204) {
  const receiver = { answer, host: '', url: '', requests: [], taken: [], mostAtOnce: 0 };
  let atOnce = 0;
  const server = createServer(async (request, response) => {
    receiver.mostAtOnce = Math.max(receiver.mostAtOnce, ++atOnce);
    response.on('close', () => atOnce--);
    const payload = await text(request).catch(() => undefined);
    if (payload === undefined) return;
    const body = new Webhook(SECRET).verify(payload, request.headers);
    receiver.requests.push({ path: request.url, id: request.headers['webhook-id'], body });
    response.statusCode = await receiver.answer(request, response);
    if (response.statusCode < 300) receiver.taken.push(...body.events);
    response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  receiver.host = `127.0.0.1:${server.address().port}`;
  receiver.url = `http://${receiver.host}/hook`;
  return receiver;
}
