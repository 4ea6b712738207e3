import { around } from 'geokdbush';
import type KDBush from 'kdbush';
import { GeoIndex } from 'nearmost';
import { compareAnswers, metresBetween } from '../answers.ts';
import { buildKdbush } from '../bushes.ts';
import { figure, printTargets, speedup, startTable, type Target } from '../report.ts';
import { race, timed } from '../timing.ts';
import { placeSets, scatter } from '../workloads.ts';

const MOST_BYTES = 56;
const K = 10;

export async function run(): Promise<void> {
  const printRow = startTable('Building an index from degrees:', [
    'Places',
    'Nearmost, ms',
    'kdbush, ms',
    'Nearmost, bytes a point',
    'kdbush, bytes a point',
  ]);
  const targets: Target[] = [];
  for (const { name, places } of placeSets()) {
    let index!: GeoIndex;
    let kdbush!: KDBush;
    const check = () => {
      const queries = scatter(places, 1000, 0.1, 2);
      const indices = Array.from(queries.lat).flatMap((lat, i) => around(kdbush, queries.lon[i], lat, K));
      const comparison = { peer: 'kdbush', k: K, tolerance: 1e-3, distanceTo: metresBetween(queries, places) };
      compareAnswers(index.nearestMany(queries, { k: K }), { indices }, comparison);
    };
    const [ours, theirs] = await race(
      [timed(() => (index = GeoIndex.from(places))), timed(() => (kdbush = buildKdbush(places)))],
      { budget: 4000, check },
    );
    const count = places.lat.length;
    const bytes = index.save().byteLength / count;
    printRow(name, ...[ours, theirs, bytes, kdbush.data.byteLength / count].map(figure));
    targets.push(speedup(`Beside kdbush, ${name}`, 1, theirs / ours), {
      work: `Bytes a point, ${name}`,
      target: `≤ ${MOST_BYTES}`,
      figure: figure(bytes),
      met: bytes <= MOST_BYTES,
    });
  }
  printTargets(targets);
}
