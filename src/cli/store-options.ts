import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_DATA_DIR, type StoreOptions } from '../store/open.ts';

function parseFolder(text: string): string {
  if (text === '') throw new InvalidArgumentError('Give the path of a folder.');
  return text;
}

/** Adds the flags that say where collections are kept. The URL has no parser, since commander quotes what one refuses. */
export function withStoreOptions(command: Command): Command {
  const folder = `where collections are kept; the first write creates it (default: ${DEFAULT_DATA_DIR})`;
  return command
    .addOption(new Option('--data-dir <folder>', folder).argParser(parseFolder).conflicts('database'))
    .option('--database <url>', 'keep them in PostgreSQL instead (default: NEARMOST_DATABASE_URL)');
}

/** The store that the user named, if any. A flag wins over the environment. */
export function namedStore({
  dataDir,
  database = process.env.NEARMOST_DATABASE_URL || undefined,
}: StoreOptions): StoreOptions | undefined {
  return dataDir !== undefined ? { dataDir } : database !== undefined ? { database } : undefined;
}
