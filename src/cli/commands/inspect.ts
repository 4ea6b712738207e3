import { type Command, Option } from 'commander';
import { withReadFlags } from '../flags.ts';
import { withExamples } from '../options.ts';

export function addInspect(program: Command): void {
  const command = program
    .command('inspect')
    .description('show how a file is read: its format, columns, bounds, skipped rows and possible labels')
    .argument(
      '<file>',
      'CSV, TSV, JSON, NDJSON, GeoJSON, xlsx, Parquet, Shapefile, GeoPackage, FlatGeobuf, TopoJSON, KML or GPX; - is standard input',
    )
    .addOption(new Option('--format <format>', 'how to write the report').choices(['text', 'json']).default('text'));
  withReadFlags(command);
  withExamples(command, [
    'places.xlsx',
    'trips.csv --lat-column pickup_lat --lon-column pickup_lng',
    'digits.csv --features 1-64 --format json',
  ]).action(async (file, options) => (await import('../run/inspect.ts')).inspect(file, options));
}
