import { type Command, Option } from 'commander';
import { AXIS_ORDERS } from '../io/options.ts';
import { METRICS } from '../vector/metrics.ts';

/** Adds the flags that say how to read a file. Their values are `ReadOptions`. */
export function withReadOptions(command: Command): Command {
  const options = [
    new Option('--lat-column <column>', 'the column of latitudes, by name or by number from 1'),
    new Option('--lon-column <column>', 'the column of longitudes'),
    new Option('--point-column <column>', 'one column of WKT, GeoJSON or pairs').conflicts(['latColumn', 'lonColumn']),
    new Option('--axis-order <order>', 'the order of a pair in one column').choices(AXIS_ORDERS),
    new Option('--features <columns>', 'read vectors from these columns, such as a,b,c or 1-64').conflicts([
      'latColumn',
      'lonColumn',
      'pointColumn',
    ]),
    new Option('--metric <name>', 'the distance between vectors (default: euclidean)').choices([
      ...METRICS,
      'haversine',
    ]),
    new Option('--id <column>', "the column of ids (default: a Feature's id, a column named id, or the row number)"),
    new Option('--encoding <name>', 'the text encoding, such as windows-1252 or gbk'),
    new Option('--delimiter <character>', 'the separator of a CSV file'),
    new Option('--sheet <name>', 'the sheet of a workbook, by name or by number from 1'),
    new Option('--header', 'the first row names the columns'),
    new Option('--no-header', 'the first row is data'),
    new Option('--strict', "stop at a row that can't be used, rather than skip it"),
  ];
  for (const option of options) command.addOption(option.helpGroup('Reading:'));
  return command;
}
