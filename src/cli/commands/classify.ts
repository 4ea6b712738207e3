import { type Command, Option } from 'commander';
import { DEFAULT_VOTERS } from '../../learn/model.ts';
import { WEIGHTINGS } from '../../learn/weights.ts';
import { kOption, withPlacesAndPoint } from '../options.ts';

export function addClassify(program: Command): void {
  withPlacesAndPoint(program.command('classify'))
    .description('label a point by a vote of the places nearest to it')
    .requiredOption('--label <column>', 'the column that holds the labels')
    .addOption(kOption('how many places vote', DEFAULT_VOTERS))
    .addOption(new Option('--weights <kind>', 'what a vote counts for').choices(WEIGHTINGS).default('uniform'))
    .action(async (places, options) => (await import('../run/classify.ts')).classify(places, options));
}
