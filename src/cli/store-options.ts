import { type Command, InvalidArgumentError, Option } from 'commander';
import { optionError } from '../core/errors.ts';
import { DEFAULT_DATA_DIR, type StoreOptions } from '../store/open.ts';
import { withEnvironment } from './environment.ts';

function parseFolder(text: string): string {
  refuseStrayUrl([text]);
  if (text === '') throw new InvalidArgumentError('Give the path of a folder.');
  return text;
}

/** Adds the flags that say where collections are kept. The URL has no parser, since commander quotes what one refuses. */
export function withStoreOptions(command: Command): Command {
  const folder = `where collections are kept; the first write creates it (default: ${DEFAULT_DATA_DIR})`;
  const options = [
    new Option('--data-dir <folder>', folder).argParser(parseFolder).conflicts('database'),
    new Option('--database <url>', 'keep them in PostgreSQL instead').env('NEARMOST_DATABASE_URL'),
  ];
  for (const option of options) command.addOption(option);
  return withEnvironment(command, options);
}

/** Adds the choice of one collection or the whole store. */
export function withScopeOptions(command: Command, help: { collection: string; all: string }): Command {
  return command
    .option('--collection <name>', help.collection)
    .addOption(new Option('--all', help.all).conflicts('collection'))
    .hook('preAction', () => {
      const { collection, all } = command.opts();
      if (collection === undefined && !all) throw optionError('Give --collection NAME, or --all for the whole store.');
    });
}

/** Anywhere else, a database URL would be quoted in an error, or name a folder, with its password. */
export function refuseStrayUrl(args: string[]): void {
  const isStray = args.some(
    (arg, i) => /^(--(?!database=)[\w-]+=)?postgres(ql)?:\/\//i.test(arg) && args[i - 1] !== '--database',
  );
  const command = args[0];
  const isUntaken =
    !['serve', 'import', 'export'].includes(command) && args.some((arg) => /^--database(=|$)/.test(arg));
  if (!isStray && !isUntaken) return;
  throw optionError('A database URL goes after --database, which serve, import and export take.');
}

/** The store that the user named, if any. */
export function namedStore({ dataDir, database }: StoreOptions): StoreOptions | undefined {
  return dataDir !== undefined ? { dataDir } : database !== undefined ? { database } : undefined;
}
