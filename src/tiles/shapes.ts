// The shapes in one tile, in as much detail as keeps it small. Those that are smaller than a cell of a grid are
// *specks*, and the specks in one cell are drawn together as a small square or stroke, much as points are clustered.
import { sortByKey, withRoom } from '../core/arrays.ts';
import { forEach, type Steps, strides } from '../core/steps.ts';
import { RowTest, scan } from '../filter/row-test.ts';
import { allRows } from '../search/nodes.ts';
import type { FlatPath } from '../shape/flat.ts';
import type { Column } from '../table/column.ts';
import type { Segment } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import type { TileQuery } from './clusters.ts';
import { Frame } from './frame.ts';
import { BUFFER, EXTENT, type Kind, type Summary, shareOf } from './layer.ts';
import { shorten } from './legend.ts';
import type { Address } from './mercator.ts';
import { KINDS, Outlines } from './outlines.ts';

const MOST_BYTES = 500_000;
/** At most, beside a feature's texts and paths. */
const FEATURE_BYTES = 28;
/** At least. */
const VERTEX_BYTES = 2;
/** A cell's width in a tile's units, from the finest grid to the coarsest. A pixel is 8, where a tile is drawn 512 wide. */
const CELLS = [4, 8, 16, 32, 64, 128];
/** Simplifying moves a path by up to this share of a cell. */
const TOLERANCE = 1 / 4;

export interface Drawn {
  kind: Kind;
  summary: Summary;
  paths: FlatPath[];
}

interface Source {
  table: Table;
  outlines: Outlines;
  labels: Column | undefined;
}

/** The shapes that meet a tile, by column. */
interface Found {
  sources: Source[];
  sourceOf: Uint8Array;
  rows: Int32Array;
  /** Their positions, the largest shape first and then by rank, so that merges change nothing. */
  order: Int32Array;
}

function* shapesIn(frame: Frame, segments: readonly Segment[], { label, filter }: TileQuery): Steps<Found> {
  const sources: Source[] = [];
  let [sourceOf, rows, count] = [new Uint8Array(0), new Int32Array(0), 0];
  for (const { table, size, gone } of segments) {
    if (table.geometry.shapeCount === 0) continue;
    const outlines = yield* Outlines.of(table);
    const test = filter && (yield* RowTest.of(table, filter.condition));
    const meets = (row: number) => {
      for (let part = outlines.rowStarts[row]; part < outlines.rowStarts[row + 1]; part++) {
        if (frame.firstTurn(outlines, part) <= frame.lastTurn(outlines, part)) return true;
      }
      return false;
    };
    const own = yield* scan(size, (row) => meets(row) && !gone.has(row) && test?.passes(row) !== false, test);
    sourceOf = withRoom(sourceOf, count + own.length).fill(sources.length, count, count + own.length);
    rows = withRoom(rows, count + own.length);
    rows.set(own, count);
    count += own.length;
    sources.push({ table, outlines, labels: label === undefined ? undefined : yield* table.column(label) });
  }
  const order = allRows(count);
  const keys = new Float64Array(count);
  function* sortBy(keyOf: (source: Source, row: number) => number): Steps {
    yield* strides(count, (from, to) => {
      for (let at = from; at < to; at++) keys[at] = keyOf(sources[sourceOf[order[at]]], rows[order[at]]);
    });
    yield* sortByKey(keys, order);
  }
  if (sources.length > 1) yield* sortBy(({ table }, row) => table.rank(row));
  // Fewer digits sort sooner.
  yield* sortBy(({ outlines }, row) => -Math.fround(outlines.sizes[row]));
  return { sources, sourceOf, rows, order };
}

/** One attempt at a tile, on one grid. */
class Drawing {
  readonly drawn: Drawn[] = [];
  bytes = 0;
  private readonly labels = new Set<string>();

  constructor(
    private readonly frame: Frame,
    private readonly found: Found,
    private readonly cell: number,
    /** On the last attempt, what doesn't fit is left out. */
    private readonly isLast: boolean,
  ) {}

  /** False if it has grown too large. */
  *draw(): Steps<boolean> {
    const { sources, sourceOf, rows, order } = this.found;
    const specks = new Map<number, { kind: Kind; x: number; y: number; members: number[] }>();
    let large = 0;
    const isLarge = (at: number) => sources[sourceOf[at]].outlines.sizes[rows[at]] * this.frame.scale >= this.cell;
    while (large < order.length && isLarge(order[large])) large++;
    // Most attempts that fail are seen to by their count, before anything is drawn.
    const fits = () => this.isLast || (large + specks.size) * (FEATURE_BYTES + 8 * VERTEX_BYTES) <= MOST_BYTES;
    for (let next = large; next < order.length && fits(); next++) {
      const at = order[next];
      const { outlines } = sources[sourceOf[at]];
      const part = outlines.rowStarts[rows[at]];
      const first = Math.min(this.frame.firstTurn(outlines, part), this.frame.lastTurn(outlines, part));
      for (let turn = first; turn === first || turn <= this.frame.lastTurn(outlines, part); turn++) {
        const [x, y] = this.frame.middleOf(outlines, part, turn);
        const key = KINDS.length * this.cellAt(x, y) + outlines.kinds[part];
        const speck = specks.get(key);
        if (speck) speck.members.push(at);
        else specks.set(key, { kind: KINDS[outlines.kinds[part]], x, y, members: [at] });
      }
      if (next % 512 === 0) yield;
    }
    if (!fits()) return false;
    for (let next = 0; next < large && this.bytes < MOST_BYTES - FEATURE_BYTES * 4; next++) {
      if (!(yield* this.drawShape(order[next])) && !this.isLast) return false;
      yield;
    }
    for (const { kind, x, y, members } of specks.values()) {
      if (!this.add(kind, yield* this.summarize(members), [this.speckAt(kind, x, y)]) && !this.isLast) return false;
      yield;
    }
    return this.isLast || this.bytes < MOST_BYTES - FEATURE_BYTES * 4;
  }

  private cellAt(x: number, y: number): number {
    return Math.floor((x + BUFFER) / this.cell) * (EXTENT + 2 * BUFFER) + Math.floor((y + BUFFER) / this.cell);
  }

  /** A mark around a place. It stays small on a coarse grid, so as not to cover ground that is empty. */
  private speckAt(kind: Kind, x: number, y: number): FlatPath {
    const half = Math.min(Math.max(this.cell / 4, 2), 8);
    if (kind === 'point') return [x, y];
    const [left, top, right, bottom] = [x - half, y - half, x + half, y + half];
    return kind === 'line' ? [left, y, right, y] : [left, top, right, top, right, bottom, left, bottom];
  }

  /** False if it doesn't fit. */
  private *drawShape(at: number): Steps<boolean> {
    const { frame } = this;
    const { outlines } = this.found.sources[this.found.sourceOf[at]];
    const row = this.found.rows[at];
    const paths: Record<Kind, FlatPath[]> = { point: [], line: [], polygon: [] };
    /** In case every polygon is too small or too thin to have an area. */
    const remains: Record<Kind, FlatPath[]> = { point: [], line: [], polygon: [] };
    const cells = new Set<number>();
    let room = (MOST_BYTES - this.bytes) / VERTEX_BYTES;
    for (let part = outlines.rowStarts[row]; part < outlines.rowStarts[row + 1]; part++) {
      const kind = KINDS[outlines.kinds[part]];
      const [first, end] = [outlines.partStarts[part], outlines.partStarts[part + 1]];
      for (let turn = frame.firstTurn(outlines, part); turn <= frame.lastTurn(outlines, part); turn++) {
        for (let path = first; path < end; path++) {
          const selected = yield* frame.select(outlines, path, turn, this.cell * TOLERANCE);
          if (selected.length / 2 > room) return false;
          const ring = kind === 'polygon' ? frame.ring(selected, path === first) : undefined;
          if (kind === 'line') for (const line of frame.lines(selected)) paths.line.push(line);
          else if (ring) paths.polygon.push(ring);
          else if (path === first) {
            const [x, y] = frame.middleOf(outlines, part, turn);
            const lines = kind === 'point' ? [] : frame.lines(selected);
            const isLong = lines.some((line) => line.some((value, at) => Math.abs(value - line[at % 2]) > this.cell));
            const key = KINDS.length * this.cellAt(x, y) + outlines.kinds[part];
            if (isLong) for (const line of lines) remains.line.push(line);
            else if ((kind === 'point' || lines.length > 0) && !cells.has(key)) {
              cells.add(key);
              (kind === 'point' ? paths : remains)[kind].push(this.speckAt(kind, x, y));
            }
            break;
          }
          if (ring || kind === 'line') room -= selected.length / 2;
          if (path % 16 === 15) yield;
        }
      }
      if (part % 64 === 63) yield;
    }
    if (paths.point.length > 1) paths.point = [paths.point.flat()];
    const summary = yield* this.summarize([at]);
    const shown = KINDS.some((kind) => paths[kind].length > 0) ? paths : remains;
    return KINDS.every((kind) => shown[kind].length === 0 || this.add(kind, summary, shown[kind]));
  }

  /** Of equally common labels, that of the largest shape is given. */
  private *summarize(members: number[]): Steps<Summary> {
    const { sources, sourceOf, rows } = this.found;
    const votes = new Map<string, number>();
    yield* forEach(members.length, (member) => {
      const { labels } = sources[sourceOf[members[member]]];
      const label = labels?.label(labels.entryOf(rows[members[member]])) ?? null;
      if (label !== null) votes.set(label, (votes.get(label) ?? 0) + 1);
    });
    const count = members.length;
    const id = count === 1 ? sources[sourceOf[members[0]]].table.ids.at(rows[members[0]]) : undefined;
    if (votes.size === 0) return { count, id };
    const [label, most] = [...votes].reduce((best, next) => (next[1] > best[1] ? next : best));
    return { count, label: shorten(label), share: shareOf(most, count), id };
  }

  private add(kind: Kind, summary: Summary, paths: FlatPath[]): boolean {
    const { id = '', label = '' } = summary;
    const labelKey = kind + label;
    let bytes = FEATURE_BYTES + Buffer.byteLength(id) + (this.labels.has(labelKey) ? 0 : 8 + Buffer.byteLength(label));
    for (const path of paths) {
      bytes += 8;
      for (let at = 2; at < path.length; at++) bytes += Math.abs(path[at] - path[at - 2]) < 64 ? 1 : 2;
    }
    if (this.bytes + bytes > MOST_BYTES) return false;
    this.bytes += bytes;
    this.labels.add(labelKey);
    this.drawn.push({ kind, summary, paths });
    return true;
  }
}

/** The largest comes first, so that it hides no other. */
export function* drawShapes(segments: readonly Segment[], query: TileQuery, address: Address): Steps<Drawn[]> {
  const frame = new Frame(address);
  const found = yield* shapesIn(frame, segments, query);
  for (let grid = 0; ; grid++) {
    const drawing = new Drawing(frame, found, CELLS[grid], grid === CELLS.length - 1);
    if (yield* drawing.draw()) return drawing.drawn;
  }
}
