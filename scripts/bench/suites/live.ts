import { setTimeout as sleep } from 'node:timers/promises';
import { scratchFolder } from '../peers.ts';
import { figure, printTargets, startTable, type Target, times } from '../report.ts';
import { launch, output, serveCommand, wrkLoad } from '../service.ts';
import { type Columns, cities, scatter, seeded } from '../workloads.ts';

const SIZES = [100_000, 1_000_000];
const FILL_BATCH = 10_000;
const BATCH = 1000;
const WRITERS = 4;
const FLAT_OUT_SECONDS = 4;
const STEADY = { perSecond: 10_000, seconds: 8, connections: 8 };
const FLEET = '/collections/fleet';

const feature = (id: number, lat: number, lon: number) =>
  `{"type":"Feature","id":"${id}","geometry":{"type":"Point","coordinates":[${lon.toFixed(6)},${lat.toFixed(6)}]},` +
  `"properties":{"kind":"van","speed":${id % 90}}}`;
const bodyOf = (features: string[]) => Buffer.from(`{"type":"FeatureCollection","features":[${features}]}`);

async function send(url: string, method: string, body?: Buffer | string): Promise<string> {
  const response = await fetch(url, { method, body, headers: { 'Content-Type': 'application/json' } });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${url}: ${text}`);
  return text;
}

async function fill(url: string, { lat, lon }: Columns, from: number, to: number): Promise<void> {
  let next = from;
  const writer = async () => {
    while (next < to) {
      const ids = Array.from({ length: FILL_BATCH }, () => next++);
      await send(`${url}${FLEET}/items`, 'POST', bodyOf(ids.map((id) => feature(id, lat[id], lon[id]))));
    }
  };
  await Promise.all(Array.from({ length: WRITERS }, writer));
}

/** Makes batches that each move items drawn from the whole collection by up to 100 m. */
function mover({ lat, lon }: Columns): () => Buffer {
  const random = seeded(5);
  const share = lat.length / BATCH;
  return () =>
    bodyOf(
      Array.from({ length: BATCH }, (_, slot) => {
        const id = Math.floor((slot + random()) * share);
        return feature(id, lat[id] - Math.sign(lat[id]) * 0.001 * random(), lon[id]);
      }),
    );
}

/** Acknowledged moves a second. With a `pace`, batches leave on a timetable, whether or not earlier ones are done. */
async function move(url: string, nextBatch: () => Buffer, seconds: number, pace?: number): Promise<number> {
  const start = performance.now();
  let moves = 0;
  const post = async () => {
    await send(`${url}${FLEET}/items`, 'POST', nextBatch());
    moves += BATCH;
  };
  const flatOut = async () => {
    while (performance.now() - start < 1000 * seconds) await post();
  };
  await Promise.all(
    pace
      ? Array.from({ length: (seconds * pace) / BATCH }, (_, turn) => sleep((1000 * turn * BATCH) / pace).then(post))
      : Array.from({ length: WRITERS }, flatOut),
  );
  return (1000 * moves) / (performance.now() - start);
}

/** The time until a new process has answered a search, and its resident memory then. */
async function restart(command: string[], size: number) {
  const start = performance.now();
  const server = await launch(command);
  await send(`${server.url}${FLEET}/nearest?lat=0&lon=0`, 'GET');
  const seconds = (performance.now() - start) / 1000;
  const megabytes = Number(await output(['ps', '-o', 'rss=', '-p', `${server.pid}`])) / 1024;
  const { count } = JSON.parse(await send(server.url + FLEET, 'GET'));
  if (count !== size) throw new Error(`${size} items were stored, but ${count} came back.`);
  return { server, seconds, megabytes };
}

function growth(work: string, [small, large]: number[]): Target {
  return { work: `${work}, 10× the items`, target: '≤ 12×', figure: times(large / small), met: large <= 12 * small };
}

export async function run(): Promise<void> {
  const centres = cities();
  const places = scatter(centres, SIZES[1], 0.05, 1);
  const read = wrkLoad(scatter(centres, 50_000, 0.1, 2));
  const command = serveCommand('--data-dir', scratchFolder());
  let server = await launch(command);
  try {
    await send(server.url + FLEET, 'PUT', '{}');
    const printStart = startTable('Starting from the embedded store:', ['Items', 'To a first answer, s', 'Memory, MB']);
    const [seconds, megabytes]: number[][] = [[], []];
    for (const [step, size] of SIZES.entries()) {
      await fill(server.url, places, SIZES[step - 1] ?? 0, size);
      await server.stop();
      const started = await restart(command, size);
      server = started.server;
      seconds.push(started.seconds);
      megabytes.push(started.megabytes);
      printStart(figure(size), figure(started.seconds), figure(started.megabytes));
    }

    const search = `${server.url}${FLEET}/nearest?k=10`;
    const nextBatch = mover(places);
    const calm = await read(search, 2, STEADY.connections);
    const [busy, paced] = await Promise.all([
      read(search, STEADY.seconds, STEADY.connections),
      move(server.url, nextBatch, STEADY.seconds, STEADY.perSecond),
    ]);
    const fastest = await move(server.url, nextBatch, FLAT_OUT_SECONDS);
    const printRow = startTable(
      `\n1M items, durable moves in batches of ${BATCH}, and reads as fast as ${STEADY.connections} connections ask:`,
      ['Load', 'Moves/s', 'Reads/s', 'Read p99, ms'],
    );
    printRow('Reads', '', figure(calm.perSecond), figure(calm.p99));
    printRow('Both', figure(paced), figure(busy.perSecond), figure(busy.p99));
    printRow('Moves', figure(fastest), '', '');
    const isCalm = busy.p99 < 25 && paced >= 0.95 * STEADY.perSecond;
    printTargets([
      { work: 'Durable moves a second', target: '≥ 30,000', figure: figure(fastest), met: fastest >= 30_000 },
      { work: 'Read p99 at 10,000 moves a second', target: '< 25 ms', figure: `${figure(busy.p99)} ms`, met: isCalm },
      growth('Start-up time', seconds),
      growth('Memory', megabytes),
    ]);
  } finally {
    await server.stop();
  }
}
