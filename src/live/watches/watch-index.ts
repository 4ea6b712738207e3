// Finds the watches of one collection that a write touches: those that hold the item, and those whose reach admits it.
//
// A watch that is up to date is filed under a value that its filter wants, or else in an R-tree by its boxes. Once woken it
// is taken out until it has been read again, so further writes cost it nothing.
import RBush, { type BBox } from 'rbush';
import type { Json } from '../../core/json.ts';
import { runToEnd } from '../../core/scheduler.ts';
import type { Steps } from '../../core/steps.ts';
import type { Box } from '../../geo/box.ts';
import type { Row } from '../../table/segment.ts';
import { keysOf, type Reach, readCell, type Wanted, type Written, writtenAt } from './reach.ts';

/** A value that this many watches want tells them apart less well than their boxes do. */
const COMMON_VALUE = 16;
/** A search costs about as much as this many tests of a reach. It waits for its turn, where the tests hold up other watches. */
const MOST_TESTS = 256;
const ANYWHERE: Box[] = [[-180, -90, 180, 90]];

export interface Watcher {
  /** With `isWhole`, nothing that it knows of an item can be trusted. */
  wake(isWhole?: boolean): void;
}

interface Filing {
  watcher: Watcher;
  /** Undefined once it is taken out. */
  reach: Reach | undefined;
  wanted: Wanted | undefined;
  /** Those that it has in the tree. */
  boxes: Box[];
  tests: number;
}

type Entry = BBox & { filing: Filing };

const rectangle = (box: Box): BBox => ({ minX: box[0], minY: box[1], maxX: box[2], maxY: box[3] });

const areSame = (a: Box[], b: Box[]) =>
  a.length === b.length && a.every((box, at) => box.every((edge, side) => edge === b[at][side]));

class SetMap<Key, Value> extends Map<Key, Set<Value>> {
  add(key: Key, value: Value): void {
    this.get(key)?.add(value) ?? this.set(key, new Set([value]));
  }

  remove(key: Key, value: Value): void {
    const values = this.get(key);
    if (values?.delete(value) && values.size === 0) this.delete(key);
  }
}

export class WatchIndex {
  readonly watchers = new Set<Watcher>();
  /** By id, the watches whose answer holds that item, or is around it. */
  readonly holders = new SetMap<string, Watcher>();
  /** For each watch that is being read, the ids that were written meanwhile. */
  readonly missed = new Map<Watcher, string[][]>();
  private readonly filings = new Map<Watcher, Filing>();
  private readonly byValue = new Map<string, SetMap<Json, Filing>>();
  /** Removing one of many equal boxes is slow, so old entries stay until they outnumber the others. */
  private readonly tree = new RBush<Entry>();
  /** Each watch's last filing since the tree was rebuilt. Most changes leave its boxes as they were. */
  private inTree = new WeakMap<Watcher, Filing>();
  private entries = 0;
  private oldEntries = 0;
  /** Written, and not yet looked at. An item that is written again meanwhile is looked at once. */
  private readonly pending = new Set<string>();
  private isRouting = false;

  constructor(private readonly find: (id: string) => Row | undefined) {}

  /** Takes news from the feed. The write doesn't wait for it to be looked at. */
  hear(ids: string[] | undefined): void {
    if (ids === undefined) {
      this.wakeAll();
      return;
    }
    for (const lists of this.missed.values()) lists.push(ids);
    for (const id of ids) this.pending.add(id);
    if (this.isRouting) return;
    this.isRouting = true;
    runToEnd(this.route()).catch((error) => {
      process.emitWarning(error);
      this.wakeAll();
    });
  }

  file(watcher: Watcher, reach: Reach): void {
    const wanted = this.rarest(reach);
    const boxes = wanted ? [] : (reach.boxes ?? ANYWHERE);
    let filing = this.inTree.get(watcher);
    if (filing && areSame(filing.boxes, boxes)) {
      Object.assign(filing, { reach, wanted, tests: 0 });
      this.oldEntries -= boxes.length;
    } else {
      filing = { watcher, reach, wanted, boxes, tests: 0 };
      this.inTree.set(watcher, filing);
      for (const [minX, minY, maxX, maxY] of boxes) this.tree.insert({ minX, minY, maxX, maxY, filing });
    }
    this.filings.set(watcher, filing);
    this.entries += boxes.length;
    if (wanted === undefined) return;
    const byKey = this.byValue.get(wanted.property) ?? new SetMap();
    this.byValue.set(wanted.property, byKey);
    for (const key of wanted.keys) byKey.add(key, filing);
  }

  takeOut(watcher: Watcher): void {
    const filing = this.filings.get(watcher);
    if (filing === undefined) return;
    this.filings.delete(watcher);
    filing.reach = undefined;
    if (filing.wanted) {
      const { property, keys } = filing.wanted;
      const byKey = this.byValue.get(property);
      for (const key of keys) byKey?.remove(key, filing);
      if (byKey?.size === 0) this.byValue.delete(property);
    }
    this.entries -= filing.boxes.length;
    this.oldEntries += filing.boxes.length;
    if (this.oldEntries <= this.entries) return;
    const kept = this.tree.all().filter((entry) => entry.filing.reach);
    this.tree.clear().load(kept);
    this.inTree = new WeakMap(this.filings);
    this.oldEntries = 0;
  }

  /** Whether one of these writes touches a watch that is not filed. */
  *touches(watcher: Watcher, reach: Reach, lists: string[][]): Steps<boolean> {
    let seen = 0;
    // The lists may grow at each pause.
    for (const ids of lists) {
      for (const id of ids) {
        const found = this.find(id);
        if (this.holders.get(id)?.has(watcher) || (found && reach.admits(writtenAt(found)))) return true;
        if (++seen > 16 * MOST_TESTS) return true;
        if (seen % 64 === 0) yield;
      }
    }
    return false;
  }

  private wakeAll(): void {
    for (const watcher of this.watchers) watcher.wake(true);
  }

  /** The wanted value that the fewest watches share, unless the boxes are likely to do better. */
  private rarest({ wanted, boxes }: Reach): Wanted | undefined {
    let [best, least]: [Wanted | undefined, number] = [undefined, boxes ? COMMON_VALUE : Infinity];
    for (const each of wanted) {
      const byKey = this.byValue.get(each.property);
      const shared = each.keys.reduce((most: number, key) => Math.max(most, byKey?.get(key)?.size ?? 0), 0);
      if (shared < least) [best, least] = [each, shared];
    }
    return best;
  }

  private candidates(written: Written): Filing[] {
    const found: Filing[] = [];
    for (const box of written.boxes) for (const { filing } of this.tree.search(rectangle(box))) found.push(filing);
    for (const [property, byKey] of this.byValue) {
      for (const key of keysOf(readCell(written, property)))
        for (const filing of byKey.get(key) ?? []) found.push(filing);
    }
    return found;
  }

  private *route(): Steps {
    try {
      let work = 0;
      for (const id of this.pending) {
        this.pending.delete(id);
        for (const watcher of this.holders.get(id) ?? []) watcher.wake();
        const found = this.filings.size > 0 ? this.find(id) : undefined;
        const written = found && writtenAt(found);
        for (const filing of written ? this.candidates(written) : []) {
          if (filing.reach && (++filing.tests > MOST_TESTS || filing.reach.admits(written as Written)))
            filing.watcher.wake();
          if (++work % 64 === 0) yield;
        }
        if (++work % 64 === 0) yield;
      }
    } finally {
      this.isRouting = false;
    }
  }
}
