// A collection as it would be if it held only what some scopes do. It follows the whole one.
import { BoundedCache } from '../core/cache.ts';
import { MEMORY_BYTES } from '../core/memory.ts';
import type { Steps } from '../core/steps.ts';
import type { Row, Segment } from '../table/segment.ts';
import { Collection } from './collection.ts';
import { hasAllItems, isWhole, propertiesIn, type Scope } from './scope.ts';
import { ScopedRows } from './scoped-rows.ts';

export interface Scopes {
  /** The same for equal scopes, which then share their views. */
  key: string;
  list: readonly Scope[];
  /** An item must be in one of these too. */
  required?: readonly Scope[];
}

interface Kept {
  rows: ScopedRows;
  views: WeakMap<Collection, View>;
  /** As the cache was last told. */
  bytes: number;
}

/** One that was dropped is worked out again when it is next asked for. */
const cache = new BoundedCache<string, Kept>(Math.min(MEMORY_BYTES / 16, 2 ** 29));

function keptFor({ key, list, required }: Scopes): Kept {
  return cache.get(key) ?? weigh(key, { rows: new ScopedRows(list, required), views: new WeakMap(), bytes: 0 });
}

function weigh(key: string, kept: Kept): Kept {
  if (kept.bytes === kept.rows.bytes) return kept;
  kept.bytes = kept.rows.bytes;
  return cache.set(key, kept, kept.bytes + 4 * key.length);
}

export function segmentsIn(scopes: Scopes, segments: readonly Segment[]): readonly Segment[] {
  const kept = keptFor(scopes);
  const scoped = kept.rows.of(segments);
  weigh(scopes.key, kept);
  return scoped;
}

class View extends Collection {
  constructor(
    private readonly whole: Collection,
    readonly scopes: Scopes,
  ) {
    const names = propertiesIn(scopes.list);
    super(whole.name, {}, whole.rows, names ? whole.file?.only(names) : whole.file);
  }

  /** Takes the whole one's settings, but for those that name a hidden property. */
  follow(): this {
    const { settings } = this.whole;
    const names = propertiesIn(this.scopes.list);
    const isShown = ([, name]: [string, string?]) => name && (names?.has(name) || names?.has(name.split('.')[0]));
    this.settings = names ? Object.fromEntries(Object.entries(settings).filter(isShown)) : settings;
    return this;
  }

  override get segments(): readonly Segment[] {
    return segmentsIn(this.scopes, this.whole.segments);
  }

  override find(id: string): Row | undefined {
    for (const { table, size, gone } of typeof id === 'string' ? this.segments : []) {
      const row = table.ids.find(id);
      if (row >= 0 && row < size && !gone.has(row)) return { table, row };
    }
    return undefined;
  }

  /** The fault in a file's column may lie in a hidden row, which the message would quote. */
  override *checkNumbers(name: string, optionName?: string): Steps {
    if (this.scopes.list.every(hasAllItems)) yield* super.checkNumbers(name, optionName);
  }
}

/** Undefined for a whole collection. */
export const scopesOf = (collection: Collection) => (collection instanceof View ? collection.scopes.list : undefined);

export function viewOf(whole: Collection, scopes: Scopes): Collection {
  if (scopes.list.some(isWhole)) return whole;
  const { views } = keptFor(scopes);
  const view = views.get(whole) ?? new View(whole, scopes);
  views.set(whole, view);
  return view.follow();
}

/** The work that the view's next use would do without a pause, if there is any. */
export function prepareView(whole: Collection, scopes: Scopes): Steps | undefined {
  return scopes.list.every(hasAllItems) || scopes.list.some(isWhole)
    ? undefined
    : keptFor(scopes).rows.prepare(whole.segments);
}
