import type { Command } from 'commander';
import { DEFAULT_K } from '../../search/options.ts';
import { kOption, withPlacesAndPoint } from '../options.ts';

export function addNearest(program: Command): void {
  withPlacesAndPoint(program.command('nearest'))
    .description('list the places nearest to a point, with distances in metres')
    .addOption(kOption('how many places to list', DEFAULT_K))
    .action(async (places, options) => (await import('../run/nearest.ts')).nearest(places, options));
}
