// Real servers under random writes, kills and outages. Their fences, webhooks and watches must agree with brute force.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { useCluster } from '../store/cluster.ts';
import { openEvents, openWatch } from '../support/events.ts';
import { tempDirectory } from '../support/files.ts';
import { pick, seeded, times } from '../support/generators.ts';
import { startServer } from '../support/server.ts';
import { briefEvent, briefItem, FENCES, Model, WATCHES, type Write } from './model.ts';
import { SECRET, startReceiver } from './receiver.ts';

const TIMEOUT_MS = 180_000;
/** Long enough for a killed sender's lease to end, and then for the longest wait before a retry. */
const eventually = (read) => expect.poll(read, { timeout: 45_000, interval: 5 });
const eventsPath = (fence) => `vans/fences/${fence}/events`;

async function send({ url }, method, path, body?) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(`${url}/collections/${path}`, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  return { status: response.status, body: text && JSON.parse(text) };
}

const read = async (server, path) => (await send(server, 'GET', path)).body;

async function startRun(seed: number, storeArguments: string[], replicas: number) {
  const random = seeded(seed);
  const model = new Model(seeded(seed + 1));
  const outage = { isOn: false };
  // A request takes a moment, so that two at once would be seen.
  const receiver = await startReceiver(() => sleep(3, outage.isOn ? 500 : 204));
  const start = () => startServer([...storeArguments, '--webhook-host', receiver.host]);
  const servers = await Promise.all(times(replicas, start));
  let isOver = false;
  onTestFinished(async () => {
    isOver = true;
    await Promise.all(servers.map((server) => server.stop('SIGKILL')));
  });

  for (const name of ['vans', 'zones', 'marks']) await send(servers[0], 'PUT', name, {});
  await send(servers[0], 'PUT', 'vans/fences/inside', FENCES.inside);
  await send(servers[0], 'PUT', 'vans/fences/near', { ...FENCES.near, webhook: receiver.url, secret: SECRET });

  /** Once a server has made a write of its own, it shows every earlier one, and no lost one can still commit. */
  async function catchUp(server): Promise<void> {
    const mark = { type: 'Feature', geometry: { type: 'Point', coordinates: [0, 0] }, properties: {} };
    await eventually(async () => (await send(server, 'POST', 'marks/items', [mark])).status).toBe(200);
  }
  for (const server of servers) await catchUp(server);

  /** As EventSource does behind a load balancer: whenever its stream ends, it opens one on the next replica. */
  const refusals = [];
  function stayConnected(path: string, first: number, open) {
    const client = { stream: undefined };
    void (async () => {
      for (let turn = first; !isOver; turn++, await sleep(10)) {
        const stream = await open(`${servers[turn % replicas].url}/collections/${path}`).catch(() => undefined);
        if (stream === undefined) continue;
        client.stream = stream;
        if (stream.response.statusCode !== 200) refusals.push(`${stream.response.statusCode} ${path}`);
        await stream.ended;
      }
    })();
    return client;
  }
  const watches = Object.keys(WATCHES).map((path, at) => stayConnected(`vans/${path}`, at, openWatch));
  const streamed = { inside: [], near: [] };
  const followers = Object.keys(FENCES).map((fence, at) =>
    stayConnected(eventsPath(fence), at, (url) => {
      const last = streamed[fence].at(-1);
      const headers = last ? { 'last-event-id': last.id } : {};
      return openEvents(url, (event) => streamed[fence].push(event), { headers });
    }),
  );

  async function wasCommitted({ collection, effect }: Write): Promise<boolean> {
    await catchUp(servers[0]);
    const { features } = await read(servers[0], `${collection}/items?limit=100`);
    const stored = new Map(features.map((feature) => [feature.id, briefItem(feature)]));
    return effect.every(([id, item]) => stored.get(id) === (item && briefItem(item)));
  }

  /** `fault` strikes while the writes are under way, and resolves when all is running again. */
  async function turn(writes = model.nextTurn(), fault?: () => Promise<void>): Promise<void> {
    const answers = writes.map(({ method, collection, path, body }) =>
      send(pick(random, servers), method, `${collection}/${path}`, body).catch(() => undefined),
    );
    if (fault) await sleep(8 * random()).then(fault);
    const committed = [];
    for (const [at, answer] of (await Promise.all(answers)).entries()) {
      const isLost = fault !== undefined && (answer === undefined || answer.status === 503);
      if (!isLost) expect(answer?.status, JSON.stringify(answer)).toBeLessThan(300);
      const isKept = !isLost || (await wasCommitted(writes[at]));
      if (answer?.body.detail?.includes('Nothing was written')) expect(isKept).toBe(false);
      if (isKept) committed.push(writes[at]);
    }
    model.apply(committed);
    if (fault) for (const server of servers) await catchUp(server);
    if (random() < 0.2) pick(random, [...followers, ...watches]).stream?.close();
    if (fault || writes[0].isExpiry || random() < 0.5) await settle();
  }

  async function settle(): Promise<void> {
    const vans = [...model.items.vans.values()];
    await eventually(() => watches.map(({ stream }) => stream?.features.map(briefItem))).toEqual(
      Object.values(WATCHES).map((answer) => answer(vans).map(briefItem)),
    );
    for (const fence of Object.keys(FENCES)) {
      await eventually(() => streamed[fence].length).toBeGreaterThanOrEqual(model.seq(fence));
    }
  }

  async function turns(count: number): Promise<void> {
    for (let n = 0; n < count; n++) await turn();
  }

  async function expire(collection: Write['collection']): Promise<void> {
    for (const write of model.expiry(collection)) await turn([write]);
  }

  const kill = (at: number) => async () => {
    await servers[at].stop('SIGKILL');
    servers[at] = await start();
  };

  /** Only the replica that sends knows why the webhook fails. */
  async function killSenderInOutage(): Promise<void> {
    outage.isOn = true;
    await expire('vans');
    await turns(10);
    let sender = -1;
    await eventually(async () => {
      const fences = await Promise.all(servers.map((server) => read(server, 'vans/fences/near')));
      sender = fences.findIndex(({ delivery }) => delivery.failure);
      return sender;
    }).not.toBe(-1);
    await turn(undefined, kill(sender));
    await turns(10);
    outage.isOn = false;
  }

  async function checkEvents(fence: string) {
    const lists = await Promise.all(servers.map((server) => read(server, `${eventsPath(fence)}?limit=10000`)));
    const { events } = lists[0];
    for (const list of lists) expect(list.events).toEqual(events);
    expect(events.map(({ seq }) => seq)).toEqual(times(model.seq(fence), (n) => n + 1));
    const rest = events.map(briefEvent);
    expect(model.turns[fence].map(({ length }) => rest.splice(0, length).sort())).toEqual(model.turns[fence]);
    const inside = new Set();
    for (const { type, id, zone } of events) {
      expect(type).toBe(inside.delete(`${id} ${zone}`) ? 'exit' : 'enter');
      if (type === 'enter') inside.add(`${id} ${zone}`);
    }
    expect(streamed[fence]).toEqual(events.map((data) => ({ event: data.type, id: `${data.seq}`, data })));
    return events;
  }

  async function check(): Promise<void> {
    await settle();
    for (const server of servers) await catchUp(server);
    await checkEvents('inside');
    const events = await checkEvents('near');
    expect(events.length).toBeGreaterThan(50);
    expect(refusals).toEqual([]);

    await eventually(() => receiver.taken.at(-1)?.seq).toBe(events.length);
    // After a kill it may go back, but it never skips ahead.
    let highest = 0;
    for (const event of receiver.taken) {
      expect(event.seq).toBeLessThanOrEqual(highest + 1);
      expect(event).toEqual(events[event.seq - 1]);
      highest = Math.max(highest, event.seq);
    }
    expect(receiver.mostAtOnce).toBe(1);
  }

  await turn([model.replace('zones')]);
  await turn([model.replace('vans')]);
  return { turn, turns, expire, kill, killSenderInOutage, check };
}

describe('on PostgreSQL', () => {
  const cluster = useCluster();
  const restart = (signal) => async () => {
    await cluster.postgres.stop(signal);
    await cluster.postgres.start();
  };

  test('two replicas match brute force through kills and database restarts', { timeout: TIMEOUT_MS }, async () => {
    const run = await startRun(1, ['--database', cluster.place().database], 2);
    await run.turns(30);
    await run.killSenderInOutage();
    for (const [at, fault] of [restart('SIGQUIT'), run.kill(0), restart('SIGINT'), run.kill(1)].entries()) {
      await run.turn(undefined, fault);
      await run.turns(30);
      await run.expire(at % 2 ? 'zones' : 'vans');
    }
    await run.check();
  });
});

test('the embedded store matches brute force through kills', { timeout: TIMEOUT_MS }, async () => {
  const run = await startRun(3, ['--data-dir', tempDirectory()], 1);
  await run.turns(30);
  await run.killSenderInOutage();
  for (const collection of ['vans', 'zones'] as const) {
    await run.expire(collection);
    await run.turn(undefined, run.kill(0));
    await run.turns(30);
  }
  await run.check();
});
