import { startPostgres } from '../../../test/support/postgres.ts';
import { FLEET, feature, fill, move, mover, restart, send } from '../fleet.ts';
import { findProgram, scratchFolder } from '../peers.ts';
import { figure, printTargets, startTable, times } from '../report.ts';
import { launch, pinned, serveCommand, wrkLoad } from '../service.ts';
import { quantile } from '../timing.ts';
import { cities, scatter } from '../workloads.ts';

const SIZE = 1_000_000;
const READ_SIZE = 100_000;

/** The milliseconds from each acknowledgement by one replica until the other shows the write, rising. */
async function lags(from: string, to: string, isDone: (count: number) => boolean): Promise<number[]> {
  const found: number[] = [];
  for (let lat = 0; !isDone(found.length); lat += 0.001) {
    const written = await send(`${from}${FLEET}/items/0`, 'PUT', feature(0, lat, 0));
    const start = performance.now();
    while (
      (await send(`${to}${FLEET}/items/0`, 'GET')).indexOf(`[0,${JSON.parse(written).geometry.coordinates[1]}]`) < 0
    ) {
      if (performance.now() - start > 10_000) throw new Error('The replicas do not agree.');
    }
    found.push(performance.now() - start);
  }
  return found.sort((a, b) => a - b);
}

export async function run(): Promise<void> {
  findProgram('pg_config');
  const centres = cities();
  const places = scatter(centres, SIZE, 0.05, 1);
  const read = wrkLoad(scatter(centres, 50_000, 0.1, 2), pinned('client'));
  const postgres = await startPostgres({ settings: ['shared_buffers=512MB'] });
  const command = serveCommand('--database', postgres.url);
  const servers: { url: string; stop(): unknown }[] = [];
  try {
    for (const each of [serveCommand('--data-dir', scratchFolder()), command]) {
      const server = await launch([...pinned('server'), ...each]);
      servers.push(server);
      await send(server.url + FLEET, 'PUT', '{}');
      await fill(server.url, places, 0, READ_SIZE);
    }
    const asked = await Promise.all(servers.map(({ url }) => send(`${url}${FLEET}/nearest?lat=48&lon=2`, 'GET')));
    const [ids, same] = asked.map((text) => JSON.stringify(JSON.parse(text).features));
    if (ids !== same) throw new Error('The two stores answer differently.');
    const reads = [0, 0];
    for (let round = 0; round < 4; round++) {
      for (const [i, { url }] of servers.entries()) {
        reads[i] = Math.max(reads[i], (await read(`${url}${FLEET}/nearest?k=10`, 1)).perSecond);
      }
    }
    for (const server of servers.splice(0)) await server.stop();

    const first = await launch(command);
    servers.push(first);
    await fill(first.url, places, READ_SIZE, SIZE);
    const { server: second, seconds, megabytes } = await restart(command, SIZE);
    servers.push(second);
    const calm = await lags(first.url, second.url, (count) => count === 500);
    const nextBatch = mover(places);
    const fastest = await move(first.url, nextBatch, 4);
    const end = performance.now() + 5000;
    // The probe's own item must not be moved by a batch.
    const others = () => Buffer.from(nextBatch().toString().replace('"id":"0"', '"id":"spare"'));
    const [busy] = await Promise.all([
      lags(first.url, second.url, () => performance.now() > end),
      move(first.url, others, 5, 10_000),
    ]);

    const printRow = startTable('Two replicas, PostgreSQL and the client on one machine:', ['Work', 'Figure']);
    printRow('Reads a second, 100k items, embedded and PostgreSQL', reads.map(figure).join(' and '));
    printRow('Start with 1M items, s', figure(seconds));
    printRow('Memory then, MB', figure(megabytes));
    printRow('Lag when calm, median, ms', figure(quantile(calm, 0.5)));
    printRow('Lag at 10,000 moves a second, median, ms', figure(quantile(busy, 0.5)));
    const lag = (work: string, sorted: number[]) => {
      return {
        work,
        target: '< 100 ms',
        figure: `${figure(quantile(sorted, 0.99))} ms`,
        met: quantile(sorted, 0.99) < 100,
      };
    };
    const ratio = reads[1] / reads[0];
    printTargets([
      { work: 'Reads beside the embedded store', target: '≥ 0.95×', figure: times(ratio), met: ratio >= 0.95 },
      { work: 'Durable moves a second', target: '≥ 10,000', figure: figure(fastest), met: fastest >= 10_000 },
      lag('Lag when calm, p99', calm),
      lag('Lag at 10,000 moves a second, p99', busy),
    ]);
  } finally {
    for (const server of servers) await server.stop();
    await postgres.remove();
  }
}
