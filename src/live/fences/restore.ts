import type { Settings } from '../../collection/collection.ts';
import type { Planner } from '../../collection/planner.ts';
import { InputError, show } from '../../core/errors.ts';
import type { Table } from '../../table/table.ts';
import { checkFenceOptions, type Definition } from './definition.ts';
import { recordOf, splitFenceKey } from './fence.ts';

/**
 * Stores a fence as a backup has it: its definition, who is inside, its events and its webhook's progress. `restored` are
 * the collections that come with it. It is dropped first, and so gets no events from the commit that restores those.
 */
export function planRestoredFence(
  planner: Planner,
  key: string,
  settings: Settings,
  records: Table,
  restored: string[],
) {
  const { serial: _, sendsAfter, hasFileZones, ...options } = settings as Definition;
  checkFenceOptions(options);
  const definition = { ...settings, serial: ++planner.clock };
  const [collection, name] = splitFenceKey(key);
  if (!restored.includes(collection)) {
    throw new InputError(`The backup has the fence ${show(name)}, but not its collection. Nothing was written.`);
  }
  const firstRank = planner.clock + 1;
  planner.clock += records.size;
  const at = (row: number) => {
    const { id, properties } = records.item(row);
    return recordOf(id, firstRank + row, properties);
  };
  planner.changes.push(
    { type: 'drop', collection: key },
    { type: 'configure', collection: key, settings: definition },
    { type: 'put', collection: key, items: { length: records.size, at } },
  );
}
