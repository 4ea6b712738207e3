// A city's fleet among its zones. Moves are patches of many, and events are read from a stream.
import { setTimeout as sleep } from 'node:timers/promises';
import { findPostgres, startPostgres } from '../../../test/support/postgres.ts';
import { FLEET, fill, send } from '../fleet.ts';
import { scratchFolder } from '../peers.ts';
import { figure, printTargets, startTable, type Target } from '../report.ts';
import { launch, serveCommand } from '../service.ts';
import { seeded } from '../workloads.ts';

const MOVERS = 100_000;
const ZONES = 10_000;
/** Degrees. The city is about 60 km across, a zone 600 m, and a step up to 50 m each way. */
const [CITY, ZONE_RADIUS, STEP] = [0.55, 0.0027, 0.00045];
const PACED = { perSecond: 25_000, batch: 250, seconds: 8 };
const FLAT_OUT = { batch: 1000, writers: 4, seconds: 4 };
const FENCE = `${FLEET}/fences/zones`;

const random = seeded(17);
const inCity = () => Float64Array.from({ length: MOVERS }, () => CITY * random());
const movers = { lat: inCity(), lon: inCity() };
const movedAt = new Float64Array(MOVERS);

function zones(isPolygon: boolean): string {
  const features = Array.from({ length: ZONES }, (_, id) => {
    const [lon, lat] = [CITY * random(), CITY * random()];
    const ring = Array.from({ length: 24 }, (_, corner) => {
      const [angle, radius] = [(corner * Math.PI) / 12, ZONE_RADIUS * (0.8 + 0.4 * random())];
      return [lon + radius * Math.cos(angle), lat + radius * Math.sin(angle)];
    });
    const geometry = isPolygon
      ? { type: 'Polygon', coordinates: [[...ring, ring[0]]] }
      : { type: 'Point', coordinates: [lon, lat] };
    return { type: 'Feature', id, geometry, properties: {} };
  });
  return JSON.stringify(features);
}

let turn = 0;

/** Moves the next few movers, which are taken in a scattered order. */
function moveSome(url: string, count: number): Promise<string> {
  const now = performance.now();
  const patches = Array.from({ length: count }, () => {
    const id = (++turn * 7919) % MOVERS;
    for (const axis of [movers.lon, movers.lat]) axis[id] += STEP * (2 * random() - 1);
    movedAt[id] = now;
    return `{"id":"${id}","geometry":{"coordinates":[${movers.lon[id].toFixed(6)},${movers.lat[id].toFixed(6)}]}}`;
  });
  return send(`${url}${FLEET}/items`, 'PATCH', `[${patches}]`);
}

async function flatOut(url: string): Promise<number> {
  const { batch, writers, seconds } = FLAT_OUT;
  const start = performance.now();
  let moves = 0;
  const writer = async () => {
    for (; performance.now() - start < 1000 * seconds; moves += batch) await moveSome(url, batch);
  };
  await Promise.all(Array.from({ length: writers }, writer));
  return (1000 * moves) / (performance.now() - start);
}

/** Batches leave on a timetable, whether or not earlier ones are done. Delays run from a move's sending to its event. */
async function paced(url: string) {
  const { perSecond, batch, seconds } = PACED;
  const latest = async () => JSON.parse(await send(url + FENCE, 'GET')).seq;
  const after = await latest();
  const stop = new AbortController();
  const headers = { Accept: 'text/event-stream' };
  const { body } = await fetch(`${url}${FENCE}/events?after=${after}`, { headers, signal: stop.signal });
  const delays: number[] = [];
  let rest = '';
  const write = (chunk: string) => {
    const events = (rest + chunk).split('\n\n');
    rest = events.pop() as string;
    for (const event of events) {
      const id = /"id":"(\d+)"/.exec(event)?.[1];
      if (id) delays.push(performance.now() - movedAt[Number(id)]);
    }
  };
  body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write }))
    .catch(() => {});
  const start = performance.now();
  const sendLater = (_: unknown, at: number) => sleep((1000 * at * batch) / perSecond).then(() => moveSome(url, batch));
  await Promise.all(Array.from({ length: (seconds * perSecond) / batch }, sendLater));
  const rate = (1000 * seconds * perSecond) / (performance.now() - start);
  await sleep(500);
  stop.abort();
  if (delays.length !== (await latest()) - after) throw new Error('The stream and the fence differ in their events.');
  delays.sort((a, b) => a - b);
  const [median, p99] = [0.5, 0.99].map((share) => delays[Math.floor(share * delays.length)]);
  return { rate, median, p99, events: delays.length / seconds };
}

export async function run(): Promise<void> {
  const postgres = findPostgres() ? await startPostgres({ settings: ['shared_buffers=512MB'] }) : undefined;
  const stores = [['Embedded', '--data-dir', scratchFolder()]];
  if (postgres) stores.push(['PostgreSQL', '--database', postgres.url]);
  const printRow = startTable(
    `${figure(MOVERS)} movers and ${figure(ZONES)} zones, with a margin of 20 m. The last three are at ${figure(PACED.perSecond)} moves a second:`,
    ['Store', 'Zones', 'Most moves/s', 'Events/s', 'Move to event: median, ms', 'p99, ms'],
  );
  const targets: Target[] = [];
  for (const [store, ...flags] of stores) {
    const { url, stop } = await launch(serveCommand(...flags));
    try {
      for (const path of [FLEET, '/collections/zones']) await send(url + path, 'PUT', '{}');
      await fill(url, movers, 0, MOVERS);
      await flatOut(url);
      printRow(store, 'No fence', figure(await flatOut(url)), '', '', '');
      for (const within of [0, 200]) {
        await send(`${url}/collections/zones/items`, 'PUT', zones(within === 0));
        await send(url + FENCE, 'PUT', JSON.stringify({ zones: 'zones', within, margin: 20 }));
        const most = await flatOut(url);
        await sleep(2000);
        const { rate, median, p99, events } = await paced(url);
        printRow(store, within ? 'Points, within 200 m' : 'Polygons', ...[most, events, median, p99].map(figure));
        await send(url + FENCE, 'DELETE');
        if (within > 0) continue;
        const met = p99 < 50 && rate >= 0.95 * PACED.perSecond;
        targets.push(
          { work: `${store}: durable moves a second`, target: '≥ 25,000', figure: figure(most), met: most >= 25_000 },
          { work: `${store}: move to event, p99`, target: '< 50 ms', figure: `${figure(p99)} ms`, met },
        );
      }
    } finally {
      await stop();
    }
  }
  await postgres?.remove();
  printTargets(targets);
}
