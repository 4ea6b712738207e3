// Each feature through each interface, on a map that nothing was tuned to: a winding coast across 180°, with a few
// common labels and many rare ones.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  Catalog,
  classify,
  fileCollection,
  openStore,
  parseFilter,
  readDataset,
  summarize,
} from '../../../dist/node.js';
import { openEvents } from '../../../test/support/events.ts';
import { send } from '../fleet.ts';
import { scratchFolder } from '../peers.ts';
import { NEARMOST } from '../processes.ts';
import { figure, startTable } from '../report.ts';
import { launch, output, serveCommand } from '../service.ts';
import { seeded } from '../workloads.ts';

const SIZES = [2000, 200_000];
const QUERIES = { command: 50_000, batch: 2000 };
const MILLISECONDS = 200;
const random = seeded(18);

function onCoast() {
  const along = random();
  const lon = 177 + 6 * along + 0.02 * random();
  const lat = -17 + Math.sin(40 * along) / 3 + 0.02 * random();
  const kind = `k${Math.floor(30 * (along + 0.1 * random()) ** 3)}`;
  return {
    lat,
    lon: lon > 180 ? lon - 360 : lon,
    properties: { kind, price: Math.round(100 * along + 20 * random()) },
  };
}

const many = <Made>(count: number, make: (at: number) => Made) => Array.from({ length: count }, (_, at) => make(at));

/** A slanted strip of land, or a road along its edge. */
function shapeAt(at: number, type: 'Polygon' | 'LineString') {
  const { lat, lon, properties } = onCoast();
  const ring = [
    [0, 0],
    [0.002, 0.003],
    [0.004, 0.004],
    [0.0042, 0.0038],
    [0.0003, 0],
    [0, 0],
  ].map(([x, y]) => [lon + x, lat + y]);
  return {
    type: 'Feature',
    id: at,
    geometry: { type, coordinates: type === 'Polygon' ? [ring] : ring.slice(0, 3) },
    properties,
  };
}

type Options = Record<string, string | number | boolean>;
const QUESTIONS: [name: string, places: string, kind: string, options: Options][] = [
  ['Plain vote', 'points', 'classify', { label: 'kind' }],
  ['Which polygon', 'parcels', 'classify', { label: 'kind', maxDistance: 0 }],
  ['The nearest line', 'roads', 'nearest', { k: 1 }],
  ['`within`', 'points', 'nearest', { within: 100 }],
  ['`per`', 'points', 'summarize', { k: 1, per: 'kind' }],
  ['`query.NAME`, another kind', 'points', 'nearest', { k: 1, filter: 'kind <> query.kind' }],
  ['`query.NAME`, a range', 'points', 'nearest', { k: 1, filter: 'price <= query.price' }],
  ['`summarize`', 'points', 'summarize', { within: 5000, mean: 'price' }],
  ['Geodesic', 'points', 'nearest', { k: 3, metric: 'geodesic' }],
  ['`uncertainty`', 'points', 'classify', { label: 'kind', uncertainty: true }],
];

/** Microseconds for each call, after a first that is not timed. */
async function each(call: () => Promise<unknown>): Promise<number> {
  await call();
  const start = performance.now();
  let calls = 0;
  for (; performance.now() - start < MILLISECONDS; calls++) await call();
  return (1000 * (performance.now() - start)) / calls;
}

async function seconds(...args: string[]): Promise<number> {
  const start = performance.now();
  await output([...NEARMOST, ...args]);
  return (performance.now() - start) / 1000;
}

const flagsOf = (options: Options) =>
  Object.entries(options).flatMap(([name, value]) => [
    name === 'k' ? '-k' : `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`,
    ...(value === true ? [] : [String(value)]),
  ]);

function writeFiles(size: number) {
  const folder = scratchFolder();
  const write = (name: string, text: string) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const rowOf = ({ lat, lon, properties }: ReturnType<typeof onCoast>) => [lat, lon, properties.kind, properties.price];
  const csv = (name: string, count: number) =>
    write(name, `lat,lon,kind,price\n${many(count, () => rowOf(onCoast())).join('\n')}`);
  const shapes = (name: string, type: 'Polygon' | 'LineString') =>
    write(name, JSON.stringify({ type: 'FeatureCollection', features: many(size / 10, (at) => shapeAt(at, type)) }));
  const places: Record<string, string> = {
    points: csv('points.csv', size),
    parcels: shapes('parcels.geojson', 'Polygon'),
    roads: shapes('roads.geojson', 'LineString'),
  };
  return { folder, places, queries: csv('queries.csv', QUERIES.command) };
}

async function timeQuestions(size: number, { folder, places, queries }: ReturnType<typeof writeFiles>) {
  const printRow = startTable(`${figure(size)} points, or a tenth as many shapes:`, [
    'Question',
    'A library call, µs',
    `The command on ${figure(QUERIES.command)} rows, s`,
    'In an HTTP batch, µs',
    'One `GET`, µs',
  ]);
  const { url, stop } = await launch(serveCommand(...Object.values(places), '--data-dir', scratchFolder()));
  for (const [name, file, kind, options] of QUESTIONS) {
    const collection = await fileCollection(file, await readDataset(places[file]));
    const filter = options.filter === undefined ? undefined : parseFilter(String(options.filter));
    const library = await each(() => {
      const { lat, lon, properties } = onCoast();
      const query = { ...options, filter, properties };
      if (kind === 'nearest') return collection.nearest({ lat, lon }, query);
      return kind === 'classify'
        ? classify(collection, { lat, lon }, query)
        : summarize(collection, { lat, lon }, query);
    });
    const command = await seconds(kind, places[file], queries, ...flagsOf(options), '-o', join(folder, 'out.csv'));
    const route = `${url}/collections/${file}/${kind}`;
    const body = JSON.stringify({
      points: many(QUERIES.batch, onCoast),
      ...options,
      ...(kind === 'classify' && { neighbors: false }),
    });
    const batch = (await each(() => send(route, 'POST', body))) / QUERIES.batch;
    const single = await each(() => {
      const { lat, lon } = onCoast();
      const origin = filter ? { id: 1 + Math.floor(random() * size) } : { lat, lon };
      return send(`${route}?${new URLSearchParams({ ...options, ...origin } as never)}`, 'GET');
    });
    printRow(name, ...[library, command, batch, single].map(figure));
  }
  await stop();
}

async function timeLive(size: number, { folder, places }: ReturnType<typeof writeFiles>) {
  const dataDir = join(folder, 'store');
  for (const name of ['points', 'parcels'])
    await seconds('import', places[name], '--collection', name, '--data-dir', dataDir);
  const anyId = () => String(1 + Math.floor(random() * size));
  const fence = { zones: 'parcels', margin: 20, filter: 'price >= query.price' };
  const claim = { filter: 'job IS NULL', patch: { properties: { job: 1 } } };
  const place = () => ({ ...onCoast(), properties: undefined });

  const catalog = await Catalog.open({ store: await openStore({ dataDir }) });
  const move = (item: { properties: object }) => ({ ...item, ...onCoast(), properties: item.properties }) as never;
  const inLibrary = {
    'A fence is made': () => catalog.fences.put('points', 'f', { ...fence, within: random() / 100 }),
    'One move, fenced': () => catalog.patch('points', anyId(), move),
    '100 moves, fenced': () => catalog.patchMany('points', many(100, anyId), move),
    'A claim': () =>
      catalog.claim('points', place(), (item) => ({ ...item, properties: { ...item.properties, job: 1 } }), {
        filter: parseFilter(claim.filter),
      }),
    "A watch's snapshot": async () => {
      for await (const _ of catalog.watch('points', { id: anyId(), k: 10 })) break;
    },
    '1,000 events': () => catalog.fences.events('points', 'f'),
  };
  const library: number[] = [];
  for (const call of Object.values(inLibrary)) library.push(await each(call));
  await catalog.close();

  const { url, stop } = await launch(serveCommand('--data-dir', dataDir));
  const post = (method: string, path: string, body: unknown) =>
    send(`${url}/collections/points/${path}`, method, JSON.stringify(body));
  const patch = ({ lat, lon } = onCoast()) => ({ geometry: { coordinates: [lon, lat] } });
  const overHttp = [
    () => post('PUT', 'fences/f', { ...fence, within: random() / 100 }),
    () => post('PATCH', `items/${anyId()}`, patch()),
    () =>
      post(
        'PATCH',
        'items',
        many(100, () => ({ id: anyId(), ...patch() })),
      ),
    () => post('POST', 'claim', { ...place(), ...claim }),
    async () => (await openEvents(`${url}/collections/points/nearest?k=10&id=${anyId()}`, () => {})).close(),
    () => post('GET', 'fences/f/events', undefined),
  ];
  const printRow = startTable('\nOne at a time, in ms. Each write is durable:', ['Work', 'Library', 'HTTP']);
  for (const [at, name] of Object.keys(inLibrary).entries()) {
    printRow(name, figure(library[at] / 1000), figure((await each(overHttp[at])) / 1000));
  }
  await stop();
  const backup = join(folder, 'all.ndjson');
  const saved = await seconds('export', '--all', '-o', backup, '--data-dir', dataDir);
  const restored = await seconds('import', backup, '--all', '--data-dir', join(folder, 'restored'));
  console.log(`\nThe command backs that store up in ${figure(saved)} s, and restores it in ${figure(restored)} s.\n`);
}

export async function run(): Promise<void> {
  for (const size of SIZES) {
    const files = writeFiles(size);
    await timeQuestions(size, files);
    await timeLive(size, files);
  }
}
