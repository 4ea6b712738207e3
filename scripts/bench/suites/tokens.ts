// What a token adds to a read, beside the same request with the key.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../peers.ts';
import { figure, printTargets, startTable, times } from '../report.ts';
import { CONNECTIONS, launch, pinned, serveCommand, wrkLoad } from '../service.ts';
import { cities, scatter } from '../workloads.ts';

const KEY = 'a-key-for-the-benchmark';
const ROUNDS = 5;
const SECONDS = 1;
const SCOPES = {
  'A token to read the collection': {},
  'A token for one of its three properties': { properties: ['name'] },
  'A token for half of its items': { filter: 'half = 0' },
  'A token for one item in 1,000': { filter: "customer = 'c7'" },
};

export async function run(): Promise<void> {
  const places = cities();
  const file = join(scratchFolder(), 'places.csv');
  const rows = Array.from(
    places.lat,
    (lat, row) => `${row},${lat},${places.lon[row]},Place ${row},${row % 2},c${row % 1000}\n`,
  );
  writeFileSync(file, `id,lat,lon,name,half,customer\n${rows.join('')}`);
  const load = wrkLoad(scatter(places, 50_000, 0.1, 2), pinned('client'));
  // Requests are counted toward the rate limit, but never reach it.
  const { url, stop } = await launch(
    [...pinned('server'), ...serveCommand(file, '--rate-limit', '1000000')],
    undefined,
    KEY,
  );
  try {
    const callers = [{ name: 'The key', bearer: KEY, perSecond: 0 }];
    for (const [name, scope] of Object.entries(SCOPES)) {
      const response = await fetch(`${url}/tokens`, {
        method: 'POST',
        headers: { authorization: `Bearer ${KEY}`, 'content-type': 'application/json' },
        body: JSON.stringify({ grants: [{ collection: 'places', actions: ['read'], ...scope }] }),
      });
      callers.push({ name, bearer: ((await response.json()) as { token: string }).token, perSecond: 0 });
    }
    for (let round = 0; round < ROUNDS; round++) {
      for (const caller of callers) {
        const { perSecond } = await load(`${url}/collections/places/nearest?k=10`, SECONDS, CONNECTIONS, caller.bearer);
        caller.perSecond = Math.max(caller.perSecond, perSecond);
      }
    }
    const printRow = startTable(
      `\`GET nearest\`, k = 10, 135k cities, the server on one core, ${CONNECTIONS} connections:`,
      ['Caller', 'Requests/s', 'Time beside the key'],
    );
    const ratios = callers.map(({ perSecond }) => callers[0].perSecond / perSecond);
    for (const [at, { name, perSecond }] of callers.entries()) printRow(name, figure(perSecond), times(ratios[at]));
    printTargets([{ work: 'A read with a token', target: '< 1.10×', figure: times(ratios[1]), met: ratios[1] < 1.1 }]);
  } finally {
    await stop();
  }
}
