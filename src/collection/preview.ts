// The collections as a commit will leave them, to be searched while it is still being planned.
import { indexItems } from './build.ts';
import type { Collection } from './collection.ts';
import { Segments } from './segments.ts';
import type { Change } from './store.ts';

/** A collection's changes are applied only when it is asked for, so those that nobody searches cost nothing. */
export class Preview {
  private readonly forks = new Map<string, { rows: Segments | undefined; applied: number }>();

  /** `changes` may grow. */
  constructor(
    private readonly collections: { get(name: string): Collection | undefined },
    private readonly changes: readonly Change[],
  ) {}

  /** A collection's rows after all the changes so far. Undefined if it will not exist. */
  async rows(name: string): Promise<Segments | undefined> {
    const fork = this.forks.get(name) ?? { rows: this.collections.get(name)?.rows.fork(), applied: 0 };
    this.forks.set(name, fork);
    for (; fork.applied < this.changes.length; fork.applied++) {
      const change = this.changes[fork.applied];
      if (change.collection === name) fork.rows = await rowsAfter(change, fork.rows);
    }
    return fork.rows;
  }
}

async function rowsAfter(change: Change, rows: Segments | undefined): Promise<Segments | undefined> {
  if (change.type === 'drop') return undefined;
  if (change.type === 'configure') return rows ?? (await Segments.of()).fork();
  if (change.type === 'replace') return (await Segments.of(await indexItems(change.items))).fork();
  await (change.type === 'put' ? rows?.put(change.items) : rows?.remove(change.items));
  return rows;
}
