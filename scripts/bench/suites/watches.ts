import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { openEvents, openWatch } from '../../../test/support/events.ts';
import { FLEET, feature, fill, send } from '../fleet.ts';
import { scratchFolder } from '../peers.ts';
import { figure, printTargets, startTable } from '../report.ts';
import { launch, serveCommand } from '../service.ts';
import { quantile } from '../timing.ts';
import { cities, scatter, seeded } from '../workloads.ts';

const SIZE = 100_000;
const WATCHES = 5000;
const MOVES_PER_SECOND = 5000;
const BATCH = 50;
const SECONDS = { warming: 3, timed: 8 };
const CHECKED = 50;

export async function run(): Promise<void> {
  const places = scatter(cities(), SIZE, 0.05, 1);
  const { lat, lon } = places;
  const random = seeded(7);
  const anyId = () => Math.floor(random() * SIZE);
  const server = await launch(serveCommand('--data-dir', scratchFolder()));
  const streams: { close(): void }[] = [];
  try {
    await send(server.url + FLEET, 'PUT', '{}');
    await fill(server.url, places, 0, SIZE);
    const urlAround = (id: number) => {
      const query = random() < 0.2 ? `id=${id}` : `lat=${lat[id]}&lon=${lon[id]}`;
      return `${server.url}${FLEET}/nearest?k=10&${query}`;
    };

    // Each move carries the time at which it was due to be sent. Only its first event on each watch is timed, since
    // the item may come up again when others move.
    let delays: number[] = [];
    const latest = new Float64Array(SIZE);
    for (let count = 0; count < WATCHES; count++) {
      const url = urlAround(anyId());
      const centre = Number(url.split('id=')[1] ?? -1);
      const timed = new Map<string, number>();
      const hear = ({ event, data }: { event: string; data: { id: string; properties?: { sent?: number } } }) => {
        const sent = data.properties?.sent;
        if (sent === undefined) return;
        const isOwnMove = event === 'update' && timed.get(data.id) !== sent && !(latest[centre] > sent);
        timed.set(data.id, sent);
        if (isOwnMove) delays.push(performance.now() - sent);
      };
      streams.push(await openEvents(url, hear));
    }
    const urls = Array.from({ length: CHECKED }, () => urlAround(anyId()));
    const checked = await Promise.all(urls.map((url) => openWatch(url)));
    streams.push(...checked);

    async function move(seconds: number): Promise<number> {
      const start = performance.now();
      const post = async (turn: number) => {
        const sent = start + (1000 * turn * BATCH) / MOVES_PER_SECOND;
        await sleep(sent - performance.now());
        const moves = Array.from({ length: BATCH }, (_, slot) => {
          const id = Math.floor(((slot + random()) * SIZE) / BATCH);
          latest[id] = sent;
          return `${feature(id, lat[id] - Math.sign(lat[id]) * 0.001 * random(), lon[id]).slice(0, -2)},"sent":${sent}}}`;
        });
        await send(`${server.url}${FLEET}/items`, 'POST', `[${moves}]`);
      };
      await Promise.all(Array.from({ length: (seconds * MOVES_PER_SECOND) / BATCH }, (_, turn) => post(turn)));
      return (1000 * seconds * MOVES_PER_SECOND) / (performance.now() - start);
    }
    await move(SECONDS.warming);
    delays = [];
    const pace = await move(SECONDS.timed);
    await sleep(1000);
    for (const [at, url] of urls.entries()) {
      const { features } = JSON.parse(await send(url, 'GET'));
      if (!isDeepStrictEqual(checked[at].features, features)) throw new Error(`The watch of ${url} is out of date.`);
    }

    delays.sort((a, b) => a - b);
    const caption = `${figure(WATCHES)} watches of the 10 nearest over HTTP, on ${figure(SIZE)} items that move in batches of ${BATCH}:`;
    const printRow = startTable(caption, ['Work', 'Figure']);
    printRow('Durable moves a second', figure(pace));
    printRow('Timed events a second', figure(delays.length / SECONDS.timed));
    printRow('From sending a move to its event, median, ms', figure(quantile(delays, 0.5)));
    const p99 = quantile(delays, 0.99);
    printTargets([
      {
        work: 'From sending a move to its event, p99',
        target: '< 100 ms',
        figure: `${figure(p99)} ms`,
        met: p99 < 100,
      },
    ]);
  } finally {
    for (const stream of streams) stream.close();
    await server.stop();
  }
}
