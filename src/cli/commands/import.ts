import type { Command } from 'commander';
import { withReadFlags } from '../flags.ts';
import { withScopeOptions, withStoreOptions } from '../store-options.ts';

const EXAMPLES = `
Examples:
  nearmost import shops.csv --collection shops --id shop_id --label brand
  nearmost import backup.ndjson --collection shops --replace
  nearmost import everything.ndjson --all`;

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
  withReadFlags(withStoreOptions(command))
    .addHelpText('after', EXAMPLES)
    .action(async (file, options) =>
      (await import('../run/import.ts'))[options.all ? 'restoreAll' : 'importFile'](file, options),
    );
}
