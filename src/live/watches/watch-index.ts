// Finds the watches of one collection that a write touches: those that hold the item, and those whose reach admits it.
//
// A watch that is up to date is registered under a value that its filter wants, or else in an R-tree by its boxes.
// Once woken it is unregistered until it has been read again, so further writes cost it nothing.
import RBush, { type BBox } from 'rbush';
import type { Json } from '../../core/json.ts';
import { runToEnd } from '../../core/scheduler.ts';
import { SetMap } from '../../core/set-map.ts';
import type { Steps } from '../../core/steps.ts';
import type { Box } from '../../geo/box.ts';
import type { Row } from '../../table/segment.ts';
import { keysOf, type Reach, readCell, type Wanted, type Written, writtenAt } from './reach.ts';

/** A value that this many watches want tells them apart less well than their boxes do. */
const COMMON_VALUE = 16;
/** After this many tests of its reach a watch is woken, since its search costs as much and holds up no other. */
const MOST_TESTS = 256;
const ANYWHERE: Box[] = [[-180, -90, 180, 90]];

export interface Watcher {
  /** With `recheckAll`, an item may have changed and kept its version, as after a reload. */
  wake(recheckAll?: boolean): void;
}

interface Registration {
  watcher: Watcher;
  /** Undefined once it is unregistered. */
  reach: Reach | undefined;
  wanted: Wanted | undefined;
  /** Those that it has in the tree. */
  boxes: Box[];
  tests: number;
}

type Entry = BBox & { registration: Registration };

const rectangle = (box: Box): BBox => ({ minX: box[0], minY: box[1], maxX: box[2], maxY: box[3] });

const areSame = (a: Box[], b: Box[]) =>
  a.length === b.length && a.every((box, at) => box.every((edge, side) => edge === b[at][side]));

export class WatchIndex {
  readonly watchers = new Set<Watcher>();
  /** By id, the watches whose answer holds that item, or is around it. */
  readonly byItem = new SetMap<string, Watcher>();
  /** For each watch that is being read, the ids that were written meanwhile. */
  readonly writtenDuringRead = new Map<Watcher, string[][]>();
  private readonly registrations = new Map<Watcher, Registration>();
  private readonly byValue = new Map<string, SetMap<Json, Registration>>();
  /** Removing one of many equal boxes is slow, so old entries stay until they outnumber the others. */
  private readonly tree = new RBush<Entry>();
  /** Each watch's last registration since the tree was rebuilt. Most changes leave its boxes as they were. */
  private inTree = new WeakMap<Watcher, Registration>();
  private entries = 0;
  private oldEntries = 0;
  /** Written, and not yet looked at. An item that is written again meanwhile is looked at once. */
  private readonly pending = new Set<string>();
  private isRouting = false;

  constructor(private readonly find: (id: string) => Row | undefined) {}

  /** Queues the ids of a commit. The write doesn't wait for them to be looked at. */
  onWrite(ids: string[] | undefined): void {
    if (ids === undefined) {
      this.wakeAll();
      return;
    }
    for (const lists of this.writtenDuringRead.values()) lists.push(ids);
    for (const id of ids) this.pending.add(id);
    if (this.isRouting) return;
    this.isRouting = true;
    runToEnd(this.route()).catch((error) => {
      process.emitWarning(error);
      this.wakeAll();
    });
  }

  register(watcher: Watcher, reach: Reach): void {
    const wanted = this.rarest(reach);
    const boxes = wanted ? [] : (reach.boxes ?? ANYWHERE);
    let registration = this.inTree.get(watcher);
    if (registration && areSame(registration.boxes, boxes)) {
      Object.assign(registration, { reach, wanted, tests: 0 });
      this.oldEntries -= boxes.length;
    } else {
      registration = { watcher, reach, wanted, boxes, tests: 0 };
      this.inTree.set(watcher, registration);
      for (const [minX, minY, maxX, maxY] of boxes) this.tree.insert({ minX, minY, maxX, maxY, registration });
    }
    this.registrations.set(watcher, registration);
    this.entries += boxes.length;
    if (wanted === undefined) return;
    const byKey = this.byValue.get(wanted.property) ?? new SetMap();
    this.byValue.set(wanted.property, byKey);
    for (const key of wanted.keys) byKey.add(key, registration);
  }

  unregister(watcher: Watcher): void {
    const registration = this.registrations.get(watcher);
    if (registration === undefined) return;
    this.registrations.delete(watcher);
    registration.reach = undefined;
    if (registration.wanted) {
      const { property, keys } = registration.wanted;
      const byKey = this.byValue.get(property);
      for (const key of keys) byKey?.remove(key, registration);
      if (byKey?.size === 0) this.byValue.delete(property);
    }
    this.entries -= registration.boxes.length;
    this.oldEntries += registration.boxes.length;
    if (this.oldEntries <= this.entries) return;
    const kept = this.tree.all().filter((entry) => entry.registration.reach);
    this.tree.clear().load(kept);
    this.inTree = new WeakMap(this.registrations);
    this.oldEntries = 0;
  }

  /** Whether one of these writes touches a watch that is not registered. */
  *touches(watcher: Watcher, reach: Reach, lists: string[][]): Steps<boolean> {
    let seen = 0;
    // The lists may grow at each pause.
    for (const ids of lists) {
      for (const id of ids) {
        const found = this.find(id);
        if (this.byItem.get(id)?.has(watcher) || (found && reach.admits(writtenAt(found)))) return true;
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

  private candidates(written: Written): Registration[] {
    const found: Registration[] = [];
    for (const box of written.boxes)
      for (const { registration } of this.tree.search(rectangle(box))) found.push(registration);
    for (const [property, byKey] of this.byValue) {
      for (const key of keysOf(readCell(written, property)))
        for (const registration of byKey.get(key) ?? []) found.push(registration);
    }
    return found;
  }

  private *route(): Steps {
    try {
      let work = 0;
      for (const id of this.pending) {
        this.pending.delete(id);
        for (const watcher of this.byItem.get(id) ?? []) watcher.wake();
        const found = this.registrations.size > 0 ? this.find(id) : undefined;
        const written = found && writtenAt(found);
        for (const registration of written ? this.candidates(written) : []) {
          if (
            registration.reach &&
            (++registration.tests > MOST_TESTS || registration.reach.admits(written as Written))
          )
            registration.watcher.wake();
          if (++work % 64 === 0) yield;
        }
        if (++work % 64 === 0) yield;
      }
    } finally {
      this.isRouting = false;
    }
  }
}
