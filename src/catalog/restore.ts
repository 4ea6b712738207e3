// Puts a whole backup into a store, in one commit.
import { batchOf } from '../collection/batch.ts';
import type { Settings } from '../collection/collection.ts';
import { checkSettings } from '../collection/names.ts';
import type { Batch, Planner } from '../collection/planner.ts';
import { Refusal, show } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import type { Steps } from '../core/steps.ts';
import { isFenceKey } from '../live/fences/fence.ts';
import type { Fences } from '../live/fences/fences.ts';
import { planRestoredFence } from '../live/fences/restore.ts';
import type { Table } from '../table/table.ts';

/** A collection or a fence, as the store keeps it. */
export interface Stored {
  name: string;
  settings: Settings;
  table: Table;
}

/** Checks the backup, and returns what plans it. No other write may follow that in its commit. */
export function* restoring(backup: Stored[], fences: Fences, mayReplace: boolean) {
  const collections: (Stored & { batch: Batch })[] = [];
  for (const stored of backup.filter(({ name }) => !isFenceKey(name))) {
    checkSettings(stored.name, stored.settings);
    collections.push({ ...stored, batch: yield* batchOf(stored.table) });
  }
  const names = collections.map(({ name }) => name);

  return function* (planner: Planner): Steps {
    const taken = mayReplace ? undefined : names.find((name) => planner.exists(name));
    if (taken !== undefined) {
      const cure = msg`Add ${option('replace')} to put the backup's in its place. Nothing was written.`;
      throw new Refusal('precondition', msg`There is already a collection ${show(taken)}. ${cure}`);
    }
    const earlier = planner.changes.length;
    try {
      for (const { name, settings, batch } of collections) {
        fences.planDrop(planner, name);
        planner.configure(name, { label: settings.label, time: settings.time });
        yield* planner.replace(name, { ...batch, isOrdered: true });
      }
      for (const { name, settings, table } of backup) {
        if (isFenceKey(name)) planRestoredFence(planner, name, settings, table, names);
      }
    } catch (error) {
      planner.changes.length = earlier;
      throw error;
    }
  };
}
