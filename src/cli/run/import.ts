import { Catalog } from '../../collection/catalog.ts';
import { draftsOf, propertyName } from '../../collection/file.ts';
import { counted } from '../../io/counts.ts';
import { Input } from '../../io/input.ts';
import type { ReadOptions } from '../../io/options.ts';
import { InputError, show } from '../../search/errors.ts';
import { isBackup, readBackup } from '../../store/backup.ts';
import { openStore, type StoreOptions } from '../../store/open.ts';
import { loadPlaces } from '../places.ts';
import { namedStore } from '../store-options.ts';

interface ImportFlags extends ReadOptions, StoreOptions {
  collection: string;
  replace?: boolean;
  label?: string;
}

async function read(path: string, flags: ImportFlags) {
  const input = await Input.open(path, flags);
  const namesColumns = flags.id ?? flags.latColumn ?? flags.lonColumn ?? flags.pointColumn ?? flags.features;
  if (isBackup(input) && namesColumns === undefined) {
    const { drafts, settings } = await readBackup(input).finally(() => input.close());
    return { drafts, label: flags.label ?? settings.label, hasIds: true };
  }
  const dataset = await loadPlaces(input, flags);
  let hasIds = dataset.idSource !== 'row';
  const drafts = draftsOf(
    dataset,
    (note) => {
      console.error(note);
      hasIds = false;
    },
    flags.label,
  );
  return { drafts, label: flags.label === undefined ? undefined : propertyName(dataset, flags.label), hasIds };
}

export async function importFile(path: string, flags: ImportFlags): Promise<void> {
  const { collection: name, replace } = flags;
  const catalog = await Catalog.open({ store: await openStore({ ...namedStore(flags), only: name }) });
  try {
    const { drafts, label, hasIds } = await read(path, flags);
    const existing = replace || hasIds ? undefined : catalog.find(name);
    // Row numbers say nothing of which item is meant, so two files would silently overwrite each other.
    const clash = drafts.find(({ id, lat, lon }) => {
      const old = existing?.get(id as string);
      return old !== undefined && (old.lat !== lat || old.lon !== lon);
    });
    if (clash) {
      throw new InputError(
        `The file's ids are its row numbers, and ${show(name)} already has an item ${show(clash.id)} at another place. ` +
          'Name a column of ids with --id, or add --replace. Nothing was written.',
      );
    }
    await catalog[replace ? 'replace' : 'upsert'](name, drafts, { create: label === undefined ? true : { label } });
    console.error(
      `Imported ${counted(drafts.length, 'item')}. ${show(name)} now holds ${counted(catalog.get(name).size, 'item')}.`,
    );
  } finally {
    await catalog.close();
  }
}
