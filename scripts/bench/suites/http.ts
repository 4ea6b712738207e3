import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compareAnswers, metresBetween } from '../answers.ts';
import { type Server, startPostgis, startRedis } from '../databases.ts';
import { MissingPeer, peerSource, scratchFolder } from '../peers.ts';
import { figure, printTargets, speedup, startTable, times } from '../report.ts';
import { CONNECTIONS, launch, pinned, serveCommand, wrkLoad } from '../service.ts';
import { type Columns, cities, scatter } from '../workloads.ts';

const K = 10;
const ROUNDS = 3;
const SECONDS = 2;
const CHECKED = 200;
const REDIS_RADII = [25_000, 250_000];
/** In metres. Redis rounds places to a geohash, and its Earth is 0.03% larger. */
const TOLERANCE = { exact: 0.01, geohash: 2 };

async function startHttp(name: string, command: string[], path: string, queries: Columns): Promise<Server> {
  const load = wrkLoad(queries, pinned('client'));
  const { url, stop } = await launch([...pinned('server'), ...command]);
  const search = `${url}${path}?k=${K}`;
  async function answer({ lat, lon }: Columns) {
    const rows: number[][] = [];
    for (let i = 0; i < lat.length; i++) {
      const response = await fetch(`${search}&lat=${lat[i]}&lon=${lon[i]}`);
      const { features } = (await response.json()) as { features: { id: string }[] };
      rows.push(features.map(({ id }) => Number(id)));
    }
    return rows;
  }
  return { name, answer, load: (seconds) => load(search, seconds), stop };
}

/** Throws unless each server finds what the first does. Returns the share of queries for which each found all k. */
async function compare(servers: Server[], places: Columns, queries: Columns): Promise<number[]> {
  const sample = { lat: queries.lat.subarray(0, CHECKED), lon: queries.lon.subarray(0, CHECKED) };
  const metres = metresBetween(sample, places);
  const ours = await servers[0].answer(sample);
  const shares: number[] = [];
  for (const { name: peer, answer, radius } of servers) {
    const theirs = await answer(sample);
    const tolerance = radius ? TOLERANCE.geohash : TOLERANCE.exact;
    // Past its radius a peer is excused, and counted as incomplete.
    const isExcused = (query: number, row: number) => radius !== undefined && metres(query, row) > 0.999 * radius;
    const indices = ours.flatMap((rows, query) =>
      rows.map((row, slot) => theirs[query][slot] ?? (isExcused(query, row) ? row : -1)),
    );
    compareAnswers({ indices: ours.flat() }, { indices }, { peer, k: K, tolerance, distanceTo: metres });
    shares.push(theirs.filter((rows) => rows.length === K).length / CHECKED);
  }
  return shares;
}

async function measure(servers: Server[], complete: number[]): Promise<void> {
  const best: { perSecond: number; p99?: number }[] = servers.map(() => ({ perSecond: 0 }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [i, server] of servers.entries()) {
      const load = await server.load(server.radius ? SECONDS / 4 : SECONDS);
      if (load.perSecond > best[i].perSecond) best[i] = load;
    }
  }
  const printRow = startTable(
    `\`GET nearest\`, k = ${K}, 135k cities, the server on one core, ${CONNECTIONS} connections:`,
    ['Server', 'Requests/s', 'p99, ms', 'Found all k', 'Nearmost beside it'],
  );
  const ratios = best.map(({ perSecond }) => best[0].perSecond / perSecond);
  for (const [i, { perSecond, p99 }] of best.entries()) {
    printRow(
      servers[i].name,
      figure(perSecond),
      p99 ? figure(p99) : '',
      `${figure(100 * complete[i])}%`,
      times(ratios[i]),
    );
  }
  const postgis = servers.findIndex(({ name }) => name === 'PostGIS');
  const { p99 = Infinity } = best[0];
  printTargets([
    speedup('Beside Express + geokdbush', 3, ratios[1]),
    ...(postgis < 0 ? [] : [speedup('Beside PostGIS', 10, ratios[postgis])]),
    { work: 'p99', target: '< 10 ms', figure: `${figure(p99)} ms`, met: p99 < 10 },
  ]);
}

function goOnWithout(error: unknown): Server[] {
  if (!(error instanceof MissingPeer)) throw error;
  console.log(`${error.message}\n`);
  return [];
}

export async function run(): Promise<void> {
  const places = cities();
  const queries = scatter(places, 50_000, 0.1, 2);
  const file = join(scratchFolder(), 'places.csv');
  const rows = Array.from(places.lat, (lat, row) => `${row},${lat},${places.lon[row]},Place ${row}\n`);
  writeFileSync(file, `id,lat,lon,name\n${rows.join('')}`);
  const plain = [process.execPath, peerSource('express-geokdbush.js'), file];
  const servers: Server[] = [];
  try {
    servers.push(await startHttp('Nearmost', serveCommand(file), '/collections/places/nearest', queries));
    servers.push(await startHttp('Express + geokdbush', plain, '/nearest', queries));
    servers.push(...(await startPostgis(places, queries, K).catch(goOnWithout)));
    servers.push(...(await startRedis(places, queries, K, REDIS_RADII).catch(goOnWithout)));
    await measure(servers, await compare(servers, places, queries));
  } finally {
    for (const server of servers) await server.stop();
  }
}
