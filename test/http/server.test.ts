import { once } from 'node:events';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Router } from 'express';
import { expect, test } from 'vitest';
import { listen } from '../../src/http/server.ts';
import { openSocket } from '../support/raw-http.ts';

const GET = 'GET / HTTP/1.1\r\nHost: localhost\r\n';

/** `reached` resolves with the first response, which is left to the test. */
async function start(timeouts) {
  const router = Router();
  const reached = new Promise((resolve) => router.use((_request, response) => resolve(response)));
  return { ...(await listen(router, { port: 0, host: '127.0.0.1', timeouts })), reached };
}

test.each([
  ['its headers', GET],
  ['its body', `${GET}Content-Length: 5\r\n\r\n{`],
])('a client that never finishes %s is sent away', async (_part, bytes) => {
  const { url, stop } = await start({ headers: 100, request: 200 });
  expect(await text(await openSocket(url, bytes))).toContain('408');
  expect(await stop()).toBe(true);
});

test('a client that never reads is cut off', async () => {
  const { url, stop, reached } = await start({ stall: 100 });
  await openSocket(url, `${GET}\r\n`);
  const response = await reached;
  Readable.from(Array(1024).fill(Buffer.alloc(65_536))).pipe(response);
  await once(response, 'close');
  expect(response.writableEnded).toBe(false);
  await stop();
});

test('a stop lets a request end, and then closes its connection', async () => {
  const { url, stop, reached } = await start();
  const socket = await openSocket(url, `${GET}\r\n`);
  const response = await reached;
  const stopped = stop();
  response.end('whole');
  expect(await text(socket)).toMatch(/^HTTP\/1.1 200.*whole$/s);
  expect(await stopped).toBe(true);
});

test('a stop does not wait for a connection that has asked nothing', async () => {
  const { url, stop, reached } = await start({ drain: 2000 });
  await openSocket(url, '');
  await openSocket(url, `${GET}\r\n`);
  (await reached).end();
  expect(await stop()).toBe(true);
});

test('a stop has a deadline', async () => {
  const { url, stop, reached } = await start({ drain: 50 });
  await openSocket(url, `${GET}\r\n`);
  await reached;
  expect(await stop()).toBe(false);
});
