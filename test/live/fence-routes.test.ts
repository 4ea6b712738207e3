import { expect, onTestFinished, test } from 'vitest';
import { soon } from '../store/cluster.ts';
import { place, startApi } from '../support/api.ts';
import { startServer } from '../support/server.ts';
import { SECRET, startReceiver } from './receiver.ts';

const FENCE = '/collections/vans/fences/home';

async function start() {
  const api = await startApi();
  await api.fill('depots', [place('d', 0, 0)]);
  await api.fill('vans', [place('v', 0, 0)]);
  return { ...api, move: (lon) => api.call('PUT', '/collections/vans/items/v', place('v', 0, lon)) };
}

test('a fence is made, listed, read, changed and deleted', async () => {
  const { call, get, url, move } = await start();
  const made = await call('PUT', FENCE, { zones: 'depots', within: 100 });
  expect([made.status, made.headers.location]).toEqual([201, url + FENCE]);
  expect(made.body).toMatchObject({ name: 'home', zones: 'depots', within: 100, margin: 0, seq: 1, inside: 1 });
  expect(await get('/collections/vans/fences')).toEqual({ fences: [made.body] });
  expect((await call('PUT', FENCE, { zones: 'depots', margin: 20 })).status).toBe(200);
  await move(1);
  expect((await get(`${FENCE}/events`)).events.map(({ type }) => type)).toEqual(['enter', 'exit']);
  expect((await get(`${FENCE}/events?after=1&limit=5`)).events).toMatchObject([{ seq: 2, id: 'v', zone: 'd' }]);
  expect((await call('DELETE', FENCE)).status).toBe(204);
  for (const path of [FENCE, `${FENCE}/events`, '/collections/none/fences', '/collections/vans%2Ffences%2Fhome'])
    expect((await call('GET', path)).status).toBe(404);
});

test('a fence can be put back as it was read, or with a change', async () => {
  const { call, get } = await start();
  await call('PUT', FENCE, { zones: 'depots', within: 100, filter: "id = 'v'" });
  const read = await get(FENCE);
  expect(await call('PUT', FENCE, read)).toMatchObject({ status: 200, body: read });
  expect((await call('PUT', FENCE, { ...read, margin: 5, seq: 99 })).body).toEqual({ ...read, margin: 5 });
});

test.each([
  [{ within: 5 }, /zones is required/],
  [{ zones: 'depots', name: 'away' }, /name is "away", but this fence's is "home"/],
  [{ zones: 'depots', radius: 5 }, /Use zones, within, margin, filter, webhook, secret\.$/],
  [{ zones: 'depots', within: '5m' }, /within must be a number/],
  [{ zones: 'depot' }, /no collection "depot"/],
  [
    { zones: 'depots', webhook: 'http://127.0.0.1:1/' },
    /may not go to "127.0.0.1:1". Name that host with `webhookHosts`/,
  ],
])('%j is refused', async (body, message) => {
  const { status, body: problem } = await (await start()).call('PUT', FENCE, body);
  expect([status, problem.detail]).toEqual([400, expect.stringMatching(message)]);
});

test('a stream resumes by Last-Event-ID, which outranks after, and an id that the fence never gave is 410', async () => {
  const { call, url, move } = await start();
  await call('PUT', FENCE, { zones: 'depots' });
  await move(1);
  const open = (id) =>
    fetch(`${url}${FENCE}/events?after=0`, { headers: { accept: 'text/event-stream', 'last-event-id': id } });
  let text = '';
  (await open('1')).body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(
      new WritableStream({
        write(chunk) {
          text += chunk;
        },
      }),
    )
    .catch(() => {});
  await move(0);
  await soon(() => text.match(/^(event|id): .*/gm)).toEqual(['event: exit', 'id: 2', 'event: enter', 'id: 3']);
  expect([(await open('9')).status, (await open('x')).status]).toEqual([410, 400]);
});

test('health and metrics show a webhook that is behind, and the log has neither its URL nor its secret', async () => {
  const receiver = await startReceiver(() => 500);
  const server = await startServer(['--data-dir', 'data', '--webhook-host', receiver.host, '--log-level', 'debug']);
  onTestFinished(() => server.stop().then(() => {}));
  const put = (path, body) =>
    server.fetch(path, { method: 'PUT', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
  for (const name of ['depots', 'vans']) {
    await put(`/collections/${name}`, {});
    await put(`/collections/${name}/items/${name}-1`, place(`${name}-1`, 0, 0));
  }
  const refused = await put(FENCE, { zones: 'depots', webhook: 'http://127.0.0.1:1/' });
  expect((await refused.json()).detail).toContain('with --webhook-host');
  await put(FENCE, { zones: 'depots', webhook: `${receiver.url}?code=hunter2`, secret: SECRET });
  await soon(() => server.output.stderr).toContain('a webhook fails');
  const health = async () => (await server.fetch('/healthz')).json();
  expect(await health()).toMatchObject({ status: 'ok', webhooks: { backlog: 1 } });
  const metrics = await (await server.fetch('/metrics')).text();
  expect(metrics).toContain('nearmost_webhook_backlog{collection="vans",fence="home"} 1');
  expect(metrics).toMatch(/nearmost_webhook_lag_seconds\{.*\} (0\.\d*[1-9]|[1-9])/);
  receiver.answer = () => 204;
  await soon(async () => (await health()).webhooks).toEqual({ backlog: 0, lagSeconds: 0 });
  expect(server.output.stderr).not.toMatch(/hunter2|whsec_/);
});
