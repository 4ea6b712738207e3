// A collection's rows, as segments from the largest to the smallest:
//
//   [ 1,000,000 ]  [ 200,000 ]  [ 30,000 ]  [ recent ]
//
// A write marks the old row as gone and adds a new one: to the table of recent writes or, for a batch or a shape, as a
// segment of its own. In the background, small segments are merged into a larger one once they come to a third of its
// weight, which counts rows and vertices. So there are few segments to search, and a row is copied only a few times.
//
// Each change makes a new list of segments and shows it in one step, so every query sees one moment.
import type { List } from '../core/arrays.ts';
import { hasRoom } from '../core/memory.ts';
import { mutex } from '../core/mutex.ts';
import { runToEnd } from '../core/scheduler.ts';
import { finish, forEach, type Steps } from '../core/steps.ts';
import { TableBuilder } from '../table/builder.ts';
import type { Item } from '../table/item.ts';
import { RowSet } from '../table/row-set.ts';
import { type Row, type Segment, segmentOf } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import { byRank, indexItems, indexTable, mergeTables, rowOfRank } from './build.ts';
import { Expiry } from './expiry.ts';
import { currentTime } from './time.ts';

interface StoredSegment extends Segment {
  /** The rows that the store no longer holds. The others that are gone have expired, and wait to be deleted. */
  readonly removed: RowSet;
  readonly expiry: Expiry;
  /** Those of the removed rows. */
  readonly removedVertices: number;
}

/** A batch of this many items gets a tree of its own, which is quicker to build than to insert them into the R-tree. */
const FEWEST_IN_SEGMENT = 200;
/** A batch of this many gets the column indexes that are in use before it is shown, or the next query would wait. */
const FEWEST_PREPARED = 8192;
const MOST_RECENT = { rows: 512, bytes: 4 * 2 ** 20 };
/** A higher one leaves fewer segments, but each large merge delays the writes beside it by tens of milliseconds. */
const SIZE_RATIO = 3;
/** A segment with more than this share of its rows removed is written anew. */
const MOST_REMOVED = 1 / 2;
/** With this many segments, writes wait for the merges. */
const MOST_SEGMENTS = 24;
/** Once writes have paused for this long, and as long again for each 100,000 rows, merges use the ratio below. */
const PAUSE_MS = 1000;
const PAUSED_SIZE_RATIO = 256;

/** Counts across collections, so that one that was dropped and made again repeats no revision. */
let lastRevision = 0;

function* storedSegment(table: Table): Steps<StoredSegment> {
  const expiry = new Expiry(table);
  yield* expiry.addNewRows();
  return { ...segmentOf(table), removed: RowSet.EMPTY, expiry, removedVertices: 0 };
}

function withRemoved(segment: StoredSegment, rows: number[] = []): StoredSegment {
  if (rows.length === 0) return segment;
  const removed = segment.removed.with(rows);
  const removedVertices = rows.reduce((sum, row) => sum + segment.table.vertices(row), segment.removedVertices);
  return {
    ...segment,
    removed,
    removedVertices,
    gone: segment.gone === segment.removed ? removed : segment.gone.with(rows),
  };
}

const storedCount = ({ size, removed }: StoredSegment) => size - removed.size;
const weightOf = ({ size, table }: StoredSegment) => size + table.vertices();
const storedWeight = (segment: StoredSegment) => weightOf(segment) - segment.removed.size - segment.removedVertices;

/** The table of recent writes holds only points. */
function suitsRecent(items: List<Item>): boolean {
  if (items.length >= FEWEST_IN_SEGMENT) return false;
  for (let at = 0; at < items.length; at++) if (items.at(at)?.geometry) return false;
  return true;
}

export class Segments {
  private list: readonly StoredSegment[] = [];
  private changedAt = ++lastRevision;
  private changedRows = 0;
  private nextExpiry = Infinity;
  private recent: TableBuilder | undefined;
  /** Held while a change is prepared, so that the segments that it marks rows in are still there when it is shown. */
  private readonly exclusively = mutex();
  private readonly merges = new Map<Table, Promise<void>>();
  private pauseTimer: NodeJS.Timeout | undefined;
  /** A fork is soon thrown away, so it never merges. */
  private isFork = false;

  /** The table is indexed, and in order of rank. */
  static async of(table?: Table): Promise<Segments> {
    const segments = new Segments();
    if (table?.size) segments.show([await runToEnd(storedSegment(table))]);
    return segments;
  }

  /** A copy to try changes on. It shares the tables, and none of the rows that it starts with expires in it. */
  fork(): Segments {
    this.expire();
    const fork = new Segments();
    fork.isFork = true;
    fork.list = this.list.map((segment) => ({ ...segment, expiry: new Expiry(segment.table) }));
    return fork;
  }

  /** As they are at this moment. */
  get current(): readonly Segment[] {
    this.expire();
    return this.list;
  }

  get revision(): number {
    this.expire();
    return this.changedAt;
  }

  /** How many rows have been written, deleted or have expired so far. */
  get changes(): number {
    this.expire();
    return this.changedRows;
  }

  /** The row that the store holds under an id, and whether it has expired. */
  find(id: string): (Row & { isExpired: boolean }) | undefined {
    this.expire();
    for (const { table, removed, gone } of this.list) {
      const row = table.ids.find(id);
      if (row >= 0 && !removed.has(row)) return { table, row, isExpired: gone.has(row) };
    }
    return undefined;
  }

  /** Up to `most` rows that have expired, and that the store should delete. */
  expired(most: number): Row[] {
    this.expire();
    const rows: Row[] = [];
    for (const { table, gone, removed } of this.list) {
      if (gone.size > removed.size && rows.length < most) {
        for (const row of gone.minus(removed, most - rows.length)) rows.push({ table, row });
      }
    }
    return rows;
  }

  /** Adds items, each in place of any with its id. Their ids differ. */
  async put(items: List<Item>): Promise<void> {
    while (this.list.length >= MOST_SEGMENTS && this.merges.size > 0) await Promise.race(this.merges.values());
    const added = suitsRecent(items) ? undefined : await this.segmentOfBatch(items);
    const idAt = added ? (at: number) => added.table.ids.at(at) : (at: number) => (items.at(at) as Item).id;
    await this.replaceRows(items.length, idAt, (list) => (added ? [...list, added] : this.withRecent(list, items)));
  }

  remove(items: readonly { id: string }[]): Promise<void> {
    return this.replaceRows(
      items.length,
      (at) => items[at].id,
      (list) => list,
    );
  }

  /** Merges all the segments into one. */
  async mergeAll(): Promise<void> {
    while (this.merges.size > 0) await Promise.all(this.merges.values());
    if (this.list.length > 0) await this.merge(this.list);
  }

  private async segmentOfBatch(items: List<Item>): Promise<StoredSegment> {
    const order = await runToEnd(byRank(items.length, (at) => (items.at(at) as Item).rank));
    const sorted = { length: items.length, at: (at: number) => items.at(order[at]) };
    const table = await indexItems(sorted, this.list[0]?.table);
    if (table.size >= FEWEST_PREPARED && !this.isFork)
      await runToEnd(table.succeed(this.list.map((segment) => segment.table)));
    return runToEnd(storedSegment(table));
  }

  /** Marks the rows of some ids as removed, and shows that in one step with whatever `add` adds. */
  private replaceRows(count: number, idAt: (at: number) => string, add: (list: StoredSegment[]) => StoredSegment[]) {
    return this.exclusively(async () => {
      const rows = new Map<Table, number[]>(this.list.map(({ table }) => [table, []]));
      const mark = (at: number) => {
        const found = this.find(idAt(at));
        if (found) rows.get(found.table)?.push(found.row);
      };
      await runToEnd(forEach(count, mark));
      this.show(add(this.list.map((segment) => withRemoved(segment, rows.get(segment.table)))));
      this.changedAt = ++lastRevision;
      this.changedRows += count;
      if (this.isFork) return;
      this.mergeIfDue(SIZE_RATIO);
      this.mergeAtNextPause();
    });
  }

  private withRecent(list: StoredSegment[], items: List<Item>): StoredSegment[] {
    if (this.recent === undefined) {
      this.recent = new TableBuilder(list[0]?.table, true);
      list.push(finish(storedSegment(this.recent.table)));
    }
    const { table } = this.recent;
    for (let at = 0; at < items.length; at++) this.recent.push(items.at(at) as Item);
    if (table.size >= MOST_RECENT.rows || table.bytes >= MOST_RECENT.bytes) this.recent = undefined;
    const position = list.findIndex((segment) => segment.table === table);
    finish(list[position].expiry.addNewRows());
    return list.with(position, { ...list[position], size: table.size });
  }

  /** A search takes the segments in this order, so that the largest bounds the search of the others. */
  private show(list: StoredSegment[]): void {
    const weight = (segment: StoredSegment) => (segment.table.geometry.recent ? -1 : storedWeight(segment));
    const isNeeded = (segment: StoredSegment) =>
      storedCount(segment) > 0 || segment.table === this.recent?.table || this.merges.has(segment.table);
    this.list = list.filter(isNeeded).sort((a, b) => weight(b) - weight(a));
    this.nextExpiry = Math.min(...this.list.map(({ expiry }) => expiry.next));
  }

  private expire(): void {
    const now = this.nextExpiry === Infinity ? 0 : currentTime();
    if (now < this.nextExpiry) return;
    const expire = (segment: StoredSegment) => {
      const gone = segment.expiry.next > now ? segment.gone : segment.gone.with(segment.expiry.due(now));
      if (gone.size === segment.gone.size) return segment;
      this.changedAt = ++lastRevision;
      this.changedRows += gone.size - segment.gone.size;
      return { ...segment, gone };
    };
    this.show(this.list.map(expire));
  }

  private mergeAtNextPause(): void {
    clearTimeout(this.pauseTimer);
    const delay = PAUSE_MS * (1 + (this.list[0]?.size ?? 0) / 100_000);
    this.pauseTimer = setTimeout(() => this.mergeIfDue(PAUSED_SIZE_RATIO, true), delay).unref();
  }

  /** Merges the smallest segments, up to the largest that they come to a `ratio`-th of, or that has many removed rows. */
  private mergeIfDue(ratio: number, takesRecent = false): void {
    const idle = this.list.filter(
      ({ table }) => !this.merges.has(table) && (takesRecent || table !== this.recent?.table),
    );
    let first = idle.length;
    for (let at = idle.length - 1, smaller = 0; at >= 0; smaller += storedWeight(idle[at--])) {
      const weight = weightOf(idle[at]);
      const hasManyRemoved = storedWeight(idle[at]) < (1 - MOST_REMOVED) * weight;
      if (idle[at].table.geometry.recent || smaller * ratio >= weight || hasManyRemoved) first = at;
    }
    const due = idle.slice(first);
    const arrays = due.reduce(
      (sum, segment) => sum + (segment.table.bytes * storedWeight(segment)) / (weightOf(segment) || 1),
      0,
    );
    if (due.length === 0 || !hasRoom({ arrays, isUpkeep: true })) return;
    // A failed merge loses nothing: the segments stay as they are, and the next write tries again.
    this.merge(due).then(
      () => this.mergeIfDue(SIZE_RATIO),
      (error) => process.emitWarning(error),
    );
  }

  private merge(sources: readonly StoredSegment[]): Promise<void> {
    if (sources.some(({ table }) => table === this.recent?.table)) this.recent = undefined;
    const merging = this.mergeNow(sources).finally(() => {
      for (const { table } of sources) this.merges.delete(table);
    });
    const ending = merging.catch(() => {});
    for (const { table } of sources) this.merges.set(table, ending);
    return merging;
  }

  private async mergeNow(sources: readonly StoredSegment[]): Promise<void> {
    const table = await indexTable(await runToEnd(mergeTables(sources)));
    await runToEnd(table.succeed(this.list.map((segment) => segment.table)));
    const merged = await runToEnd(storedSegment(table));
    await this.exclusively(async () => {
      const rows: number[] = [];
      for (const source of sources) {
        const { removed } = this.list.find((segment) => segment.table === source.table) as StoredSegment;
        const since = removed.minus(source.removed);
        await runToEnd(forEach(since.length, (at) => rows.push(rowOfRank(table, source.table.rank(since[at])))));
      }
      const others = this.list.filter((segment) => !sources.some((source) => source.table === segment.table));
      this.show([...others, withRemoved(merged, rows)]);
    });
  }
}
