import type { Command } from 'commander';
import { DEFAULT_K } from '../../search/options.ts';
import { kOption, withQueryOptions } from '../options.ts';

export function addNearest(program: Command): void {
  const command = program
    .command('nearest')
    .description('list the places nearest to a point, or to every row of a file')
    .addOption(kOption('how many places to list for each point', DEFAULT_K));
  withQueryOptions(command, [
    'cities.csv --lat 48.85 --lon 2.35 -k 3',
    'stores.geojson customers.csv -k 1 --max-distance 5km -o pairs.csv',
    'songs.csv --features 2-65 --metric cosine new-songs.csv',
  ]).action(async (places, queries, flags) => {
    const { ask } = await import('../run/ask.ts');
    await ask({ kind: 'nearest', k: flags.k }, places, queries, flags);
  });
}
