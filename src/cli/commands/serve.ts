import { type Command, Option } from 'commander';
import { numberParser } from '../options.ts';

const parsePort = numberParser(
  'a port from 0 to 65535',
  (port) => Number.isInteger(port) && port >= 0 && port <= 65535,
);

export function addServe(program: Command): void {
  program
    .command('serve')
    .description('answer nearest and classify requests over HTTP')
    .argument('[files...]', 'CSV files, each served as a read-only collection named after its stem')
    .option('--label <column>', 'the column that votes unless a request names another')
    .addOption(
      new Option('--port <port>', 'the port, or 0 for any free one').env('PORT').argParser(parsePort).default(8080),
    )
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .action(async (files, options) => (await import('../run/serve.ts')).serve(files, options));
}
