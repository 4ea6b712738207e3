import { Catalog } from '../../catalog/catalog.ts';
import { propertyName } from '../../collection/file.ts';
import { checkRowNumbers, fileUpdate, settingsToWrite } from '../../collection/file-update.ts';
import { counted } from '../../core/counts.ts';
import { optionError, show, throwIn } from '../../core/errors.ts';
import type { ReadOptions } from '../../io/options.ts';
import { Input } from '../../io/read/input.ts';
import { isFenceKey } from '../../live/fences/fence.ts';
import { checkBackup, isBackup, readBackup, readWholeBackup } from '../../store/backup.ts';
import { openStore, type StoreOptions } from '../../store/open.ts';
import { FLAG_WORDING, flagWording } from '../flags.ts';
import { loadPlaces } from '../places.ts';
import { namedStore } from '../store-options.ts';

interface ImportFlags extends ReadOptions, StoreOptions {
  collection: string;
  replace?: boolean;
  label?: string;
}

async function read(path: string, flags: ImportFlags, currentLabel: string | undefined) {
  const wording = flagWording({ placesOnly: true });
  const input = await Input.open(path, { ...flags, wording });
  const namesColumns = flags.id ?? flags.latColumn ?? flags.lonColumn ?? flags.pointColumn ?? flags.features;
  if (isBackup(input) && namesColumns === undefined) {
    const { table, settings } = await readBackup(input).finally(() => input.close());
    return { table, label: flags.label ?? settings.label, time: settings.time, hasIds: true, isOrdered: true };
  }
  if (isBackup(input)) await checkBackup(input);
  const dataset = await loadPlaces(input, { ...flags, wording, keepCoordinates: false }).catch((error) =>
    throwIn(wording, error),
  );
  const { table, hasIds } = fileUpdate(dataset, { label: flags.label, currentLabel }, console.error);
  return { table, label: flags.label === undefined ? undefined : propertyName(dataset, flags.label), hasIds };
}

export async function importFile(path: string, flags: ImportFlags): Promise<void> {
  const { collection: name, replace } = flags;
  const catalog = await Catalog.open({ store: await openStore({ ...namedStore(flags), only: name }) });
  try {
    const { table, label, time, hasIds, isOrdered } = await read(path, flags, catalog.find(name)?.settings.label);
    if (!hasIds && !replace) await checkRowNumbers(table, catalog.find(name));
    await catalog.writeBatch(replace ? 'replace' : 'upsert', name, table, {
      create: settingsToWrite({ label, time }),
      isOrdered,
    });
    console.error(
      `Imported ${counted(table.size, 'item')}. ${show(name)} now holds ${counted(catalog.get(name).size, 'item')}.`,
    );
  } finally {
    await catalog.close();
  }
}

export async function restoreAll(path: string, flags: ImportFlags): Promise<void> {
  if (flags.label !== undefined) throw optionError('A backup has its own labels. Leave out --label.');
  const input = await Input.open(path, { ...flags, wording: FLAG_WORDING });
  const backup = await readWholeBackup(input).finally(() => input.close());
  const catalog = await Catalog.open({ store: await openStore(namedStore(flags)) });
  try {
    await catalog.restore(backup, flags);
    const fences = backup.filter(({ name }) => isFenceKey(name)).length;
    console.error(`Restored ${counted(backup.length - fences, 'collection')} and ${counted(fences, 'fence')}.`);
  } finally {
    await catalog.close();
  }
}
