import type { Command } from 'commander';
import { withReadFlags } from '../flags.ts';
import { withExamples } from '../options.ts';
import { withScopeOptions, withStoreOptions } from '../store-options.ts';

export function addImport(program: Command): void {
  const command = program
    .command('import')
    .description("store a file's places in a collection, all or none")
    .argument('<file>', 'an export, or CSV, GeoJSON, JSON, NDJSON, xlsx, Parquet or a GIS file; - is standard input');
  withScopeOptions(command, {
    collection: 'the collection, which is created if need be',
    all: 'restore what export --all wrote',
  })
    .option('--replace', "delete the collection's other items; with --all, replace collections that exist")
    .option('--label <column>', 'the property that votes unless a request names another');
  withReadFlags(withStoreOptions(command));
  withExamples(command, [
    'shops.csv --collection shops --id shop_id --label brand',
    'backup.ndjson --collection shops --replace',
    'everything.ndjson --all',
  ]).action(async (file, options) =>
    (await import('../run/import.ts'))[options.all ? 'restoreAll' : 'importFile'](file, options),
  );
}
