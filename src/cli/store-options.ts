import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULT_DATA_DIR } from '../store/open.ts';

function parseFolder(text: string): string {
  if (text === '') throw new InvalidArgumentError('Give the path of a folder.');
  return text;
}

/** Adds the flags that say where collections are kept. Their values are `StoreOptions`. */
export function withStoreOptions(command: Command): Command {
  return command.addOption(
    new Option('--data-dir <folder>', 'where collections are kept; the first write creates it')
      .argParser(parseFolder)
      .default(DEFAULT_DATA_DIR),
  );
}
