// The fences that the store holds, as memory follows it.
import type { Change, Snapshot } from '../../collection/store.ts';
import { runToEnd } from '../../core/scheduler.ts';
import { SetMap } from '../../core/set-map.ts';
import type { Definition } from './definition.ts';
import { Fence } from './fence.ts';

const NONE: Fence[] = [];

export class Registry {
  private fences = new Map<string, Fence>();
  /** By the name of a collection, the fences that follow its items or take it for their zones. */
  private byCollection = new Map<string, Fence[]>();
  private readonly waiting = new SetMap<string, () => void>();

  /** `onChange` is told of each fence that was loaded or has changed. */
  constructor(private readonly onChange: (fence: Fence) => void) {}

  get all(): Fence[] {
    return [...this.fences.values()];
  }

  find(key: string): Fence | undefined {
    return this.fences.get(key);
  }

  of(collection: string): Fence[] {
    return this.touchedBy(collection).filter((fence) => fence.collection === collection);
  }

  touchedBy(collection: string): Fence[] {
    return this.byCollection.get(collection) ?? NONE;
  }

  /** Resolves when the fence next changes or goes, or when one of the signals aborts. */
  nextChange(key: string, signals: AbortSignal[]): Promise<void> {
    return new Promise((resolve) => {
      if (signals.some(({ aborted }) => aborted)) return resolve();
      const wake = () => {
        this.waiting.remove(key, wake);
        for (const signal of signals) signal.removeEventListener('abort', wake);
        resolve();
      };
      this.waiting.add(key, wake);
      for (const signal of signals) signal.addEventListener('abort', wake);
    });
  }

  async reset(stored: Snapshot['collections']): Promise<void> {
    const fences = new Map<string, Fence>();
    for (const { name, settings, table } of stored) {
      const fence = new Fence(name, settings as Definition);
      if (table) await runToEnd(fence.put(table.items()));
      fences.set(name, fence);
    }
    this.fences = fences;
    this.index();
    for (const key of new Set([...this.waiting.keys(), ...fences.keys()])) this.announce(key);
  }

  async apply(change: Change): Promise<void> {
    const { collection: key } = change;
    const fence = this.fences.get(key);
    if (change.type === 'drop') this.fences.delete(key);
    else if (change.type === 'configure') {
      const definition = change.settings as Definition;
      if (fence) fence.definition = definition;
      else this.fences.set(key, new Fence(key, definition));
    } else if (fence === undefined) throw new Error(`The store changed the fence ${key}, which it never created.`);
    else await runToEnd(change.type === 'remove' ? fence.remove(change.items) : fence.put(change.items));
    if (!('items' in change)) this.index();
    this.announce(key);
  }

  private announce(key: string): void {
    for (const wake of this.waiting.get(key) ?? []) wake();
    const fence = this.fences.get(key);
    if (fence) this.onChange(fence);
  }

  /** In order of name, so that every replica lists them alike. */
  private index(): void {
    this.byCollection = new Map();
    for (const fence of this.all.sort((a, b) => (a.key < b.key ? -1 : 1))) {
      for (const name of new Set([fence.collection, fence.definition.zones])) {
        if (!this.byCollection.get(name)?.push(fence)) this.byCollection.set(name, [fence]);
      }
    }
  }
}
