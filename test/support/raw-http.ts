import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** As fetch, which refuses to send a Host of one's choosing. */
export async function ask(url: string, method = 'GET', headers: Record<string, string> = {}, json?: unknown) {
  const type = json === undefined ? {} : { 'content-type': 'application/json' };
  const sent = request(url, { method, headers: { ...type, ...headers }, agent: false }).end(JSON.stringify(json));
  const [response] = await once(sent, 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

/** A connection that has sent these bytes and reads nothing yet. */
export async function openSocket(url: string, bytes: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  socket.write(bytes);
  return socket;
}
