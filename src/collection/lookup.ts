// Finds items by the value of a property. A property is indexed when a filter first needs it, and kept current after.
import type { Filter, Scalar, Term } from './filter/filter.ts';
import { meaningOf } from './filter/values.ts';
import { type Item, propertyOf } from './item.ts';
import { inSlices } from './slices.ts';

const MAX_INDEXED = 16;

class PropertyIndex {
  isReady = false;
  readonly ready: Promise<void>;
  /** A value that one item has maps to that item, which halves the memory for unique values. */
  private readonly holders = new Map<Scalar, Item | Set<Item>>();

  constructor(
    private readonly property: string,
    items: Iterable<Item>,
  ) {
    this.ready = inSlices(items, (item) => item.isGone || this.update(item, true)).then(() => {
      this.isReady = true;
    });
  }

  update(item: Item, isHeld: boolean): void {
    const value = propertyOf(item.properties, this.property);
    if (Array.isArray(value)) {
      for (const member of value) if (typeof member !== 'object') this.link(meaningOf(member), item, isHeld);
    } else if (typeof value !== 'object') this.link(meaningOf(value), item, isHeld);
  }

  count(value: Scalar): number {
    const holders = this.holders.get(value);
    return holders instanceof Set ? holders.size : +(holders !== undefined);
  }

  find(value: Scalar): Iterable<Item> {
    const holders = this.holders.get(value);
    return holders instanceof Set ? holders : holders ? [holders] : [];
  }

  private link(value: Scalar, item: Item, isHeld: boolean): void {
    const holders = this.holders.get(value);
    if (holders instanceof Set) {
      if (isHeld) holders.add(item);
      else if (holders.delete(item) && holders.size === 0) this.holders.delete(value);
    } else if (isHeld) this.holders.set(value, holders && holders !== item ? new Set([holders, item]) : item);
    else if (holders === item) this.holders.delete(value);
  }
}

export class Lookup {
  private readonly indexes = new Map<string, PropertyIndex>();

  constructor(private readonly items: Map<string, Item>) {}

  update(item: Item, isHeld: boolean): void {
    if (this.indexes.size === 0) return;
    for (const index of this.indexes.values()) index.update(item, isHeld);
  }

  /** Indexes the properties that a filter needs. Undefined if there is nothing to wait for. */
  prepare({ needs }: Filter): Promise<unknown> | undefined {
    let waits: Set<Promise<void>> | undefined;
    let added = 0;
    for (const terms of needs) {
      for (const { property } of terms) {
        let index = this.indexes.get(property);
        // One filter may not push out its own indexes, nor all of the others'.
        if (index === undefined && added++ < MAX_INDEXED / 4) index = this.add(property);
        if (index?.isReady === false) waits = (waits ?? new Set()).add(index.ready);
      }
    }
    return waits && Promise.all(waits);
  }

  /** Items among which are all that pass the filter, if there are at most `most` such. */
  candidates({ needs }: Filter, most: number): Iterable<Item> | undefined {
    let rarest: Term[] | undefined;
    let fewest = most;
    for (const terms of needs) {
      let count = 0;
      for (const { property, value } of terms) {
        const index = this.indexes.get(property);
        count += index?.isReady ? index.count(value) : Infinity;
      }
      if (count <= fewest) [rarest, fewest] = [terms, count];
    }
    if (rarest === undefined) return undefined;
    const found = rarest.map(({ property, value }) => this.indexes.get(property)?.find(value) ?? []);
    if (found.length === 1) return found[0];
    const union = new Set<Item>();
    for (const items of found) for (const item of items) union.add(item);
    return union;
  }

  private add(property: string): PropertyIndex {
    const [oldest] = this.indexes.keys();
    if (this.indexes.size === MAX_INDEXED) this.indexes.delete(oldest);
    const index = new PropertyIndex(property, this.items.values());
    this.indexes.set(property, index);
    return index;
  }
}
