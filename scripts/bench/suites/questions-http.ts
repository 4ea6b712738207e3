import { once } from 'node:events';
import { Agent, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { finished } from 'node:stream/promises';
import express from 'express';
import { Catalog, createRouter, openStore } from '../../../dist/node.js';
import { scratchFolder } from '../peers.ts';
import { figure, startTable } from '../report.ts';
import { cities, scatter, seeded } from '../workloads.ts';

const SIZE = 1_000_000;
const MOVED = 3000;
const MILLISECONDS = 250;
const random = seeded(5);
const below = (count: number) => Math.floor(count * random());
const propertiesOf = () => ({ kind: `k${below(5)}`, owner: `o${below(50_000)}`, rating: below(50) / 10 });

/** The route, its options, and the points in a batch. */
const CASES: [name: string, kind: string, options: Record<string, string | number>, points?: number][] = [
  ['Plain, `k=10`', 'nearest', { k: 10 }],
  ['`within=2000`', 'nearest', { within: 2000 }],
  ['`per`, 5 groups, `k=2`', 'nearest', { per: 'kind', k: 2 }],
  ['`per`, 50,000 groups, `within=2000`', 'nearest', { per: 'owner', within: 2000 }],
  ['`per`, 50,000 groups, `k=1`', 'nearest', { per: 'owner', k: 1 }, 2],
  ['`query.NAME`, 5 values', 'nearest', { k: 10, filter: 'kind = query.kind' }],
  ['`query.NAME`, 50,000 values', 'nearest', { k: 10, filter: 'owner = query.owner' }],
  ['`summarize`, 2 km', 'summarize', { within: 2000, mean: 'rating' }],
  ['`summarize`, 200 km', 'summarize', { within: 200_000, mean: 'rating' }, 200],
  ['`summarize`, 200 km, 5 groups', 'summarize', { within: 200_000, mean: 'rating', per: 'kind' }, 200],
];
const LISTS = [
  'items?limit=100',
  'items?limit=100&bbox=-10,35,30,60',
  'items?limit=100&filter=rating>1',
  'summarize?bbox=2,48,3,49&per=kind',
  'summarize?bbox=-10,35,30,60&per=kind',
  'summarize?per=kind&mean=rating',
];

export async function run(): Promise<void> {
  const { lat, lon } = scatter(cities(), SIZE, 0.05, 1);
  const draftAt = (row: number) => ({ id: String(row), lat: lat[row], lon: lon[row], properties: propertiesOf() });
  const catalog = await Catalog.open({ store: await openStore({ dataDir: scratchFolder() }) });
  await catalog.replace(
    'places',
    Array.from(lat, (_, row) => draftAt(row)),
    { create: true },
  );
  const server = express()
    .use(createRouter(catalog, { apiKey: false }))
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  const root = `http://127.0.0.1:${(server.address() as AddressInfo).port}/collections/places/`;
  const agent = new Agent({ keepAlive: true });

  async function send(path: string, body?: string): Promise<void> {
    const options = { agent, method: body ? 'POST' : 'GET', headers: { 'content-type': 'application/json' } };
    const [response] = await once(request(root + path, options).end(body), 'response');
    await finished(response.resume());
    if (response.statusCode !== 200) throw new Error(`${path} gave ${response.statusCode}.`);
  }

  /** Milliseconds of this process's own time for each call, and the longest that other requests would have waited. */
  async function time(call: () => Promise<void>): Promise<[number, number]> {
    await call();
    const delays = monitorEventLoopDelay({ resolution: 1 });
    delays.enable();
    const start = process.cpuUsage();
    let calls = 0;
    for (const end = performance.now() + MILLISECONDS; performance.now() < end; calls++) await call();
    const { user, system } = process.cpuUsage(start);
    delays.disable();
    return [(user + system) / 1000 / calls, delays.max / 1e6];
  }

  for (const state of ['as loaded', `after ${figure(MOVED)} writes`]) {
    const columns = ['Question', 'One `GET`, ms', 'In a batch, µs a point', 'Longest pause, ms'];
    const printRow = startTable(`\n1M items ${state}, with the client in the server's process:`, columns);
    for (const [name, kind, options, count = 2000] of CASES) {
      const search = Object.entries(options).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
      const single = await time(() => send(`${kind}?id=${below(SIZE)}&${search.join('&')}`));
      const points = Array.from({ length: count }, () => ({ ...draftAt(below(SIZE)), id: undefined }));
      const body = JSON.stringify({ points, ...options });
      const batch = await time(() => send(kind, body));
      printRow(name, figure(single[0]), figure((1000 * batch[0]) / count), figure(Math.max(single[1], batch[1])));
    }
    for (const path of LISTS) {
      const [each, pause] = await time(() => send(path));
      printRow(`\`${path}\``, figure(each), '', figure(pause));
    }
    for (let first = 0; first < MOVED && state === 'as loaded'; first += 100) {
      await catalog.upsert(
        'places',
        Array.from({ length: 100 }, (_, at) => draftAt(300 * (first + at))),
      );
    }
  }
  console.log();
  agent.destroy();
  server.close();
  await catalog.close();
}
