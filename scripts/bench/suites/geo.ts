import { GeoIndex } from 'nearmost';
import { type Answers, compareAnswers, metresBetween } from '../answers.ts';
import { startCompiledPeer } from '../peers.ts';
import { microsEach, printTargets, speedup, startTable, times } from '../report.ts';
import { geometricMean, race, timed } from '../timing.ts';
import { placeSets, queryCells } from '../workloads.ts';

export async function run(): Promise<void> {
  const peer = startCompiledPeer('nanoflann.cpp', ['nanoflann.hpp']);
  const printRow = startTable('`nearestMany` on one thread, degrees in and metres out, µs a query:', [
    'Places',
    'Queries',
    'k',
    'Nearmost',
    'nanoflann',
    'Its best leaf size',
    'Speedup',
  ]);
  const cells = queryCells(200_000);
  const ratios: number[] = [];
  for (const { name: set, places } of placeSets()) {
    const index = GeoIndex.from(places);
    peer.send('points', places.lat, places.lon);
    await peer.ask('build');
    for (const { name, queries, k } of cells) {
      peer.send('queries', queries.lat, queries.lon);
      const leafSize = await peer.ask('tune', k);
      const comparison = { peer: 'nanoflann', k, tolerance: 1e-3, distanceTo: metresBetween(queries, places) };
      let found: Answers;
      const [ours, theirs] = await race(
        [timed(() => (found = index.nearestMany(queries, { k }))), () => peer.ask('search')],
        { budget: 1500, check: async () => compareAnswers(found, await peer.answers(), comparison) },
      );
      const count = queries.lat.length;
      ratios.push(theirs / ours);
      printRow(set, name, k, microsEach(ours, count), microsEach(theirs, count), leafSize, times(theirs / ours));
    }
  }
  peer.close();
  printTargets([
    speedup('Beside nanoflann, geometric mean', 2, geometricMean(ratios)),
    speedup('Beside nanoflann, worst cell', 1.2, Math.min(...ratios)),
  ]);
}
