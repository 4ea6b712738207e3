import type { Command } from 'commander';
import { withExamples, withOutputFlags } from '../options.ts';
import { withScopeOptions, withStoreOptions } from '../store-options.ts';

export function addExport(program: Command): void {
  const command = program
    .command('export')
    .description('write a stored collection as it is at one moment, even beside a running server');
  withScopeOptions(command, {
    collection: 'the collection',
    all: 'back up every collection, with its settings and fences',
  });
  withOutputFlags(withStoreOptions(command), { help: 'by default NDJSON, which imports unchanged' });
  withExamples(command, [
    '--collection shops -o backup.ndjson',
    '--collection shops -o shops.csv',
    '--all -o everything.ndjson',
  ]).action(async (options) => (await import('../run/export.ts')).exportStored(options));
}
