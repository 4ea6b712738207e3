// Geometries as they were given, for the rows that are more than a point. Each is a run of numbers: its type, and then
// its lists, each of which is its length and its members. A list of positions also says how many numbers each has.
import { withRoom } from '../core/arrays.ts';
import type { Bytes } from '../core/bytes.ts';
import { type Steps, strides } from '../core/steps.ts';
import type { GeoJsonGeometry, Position } from '../shape/geometry.ts';

/** With how deep each nests its lists of positions. */
const TYPES = [
  ['Point', 0],
  ['MultiPoint', 0],
  ['LineString', 0],
  ['MultiLineString', 1],
  ['Polygon', 1],
  ['MultiPolygon', 2],
  ['GeometryCollection', 0],
] as const;
const FIRST_LINE_TYPE = 2;
const POSITIONS_PER_STEP = 512;
const [OPEN, CLOSE, COMMA] = [0x5b, 0x5d, 0x2c];

export class Shapes {
  /** How many rows have one. */
  count = 0;
  private numbers = new Float64Array(0);
  private length = 0;
  /** Where each row's run starts, counted from 1, and where it ends. As long as the last row that has one. */
  private spans = new Uint32Array(0);
  /** Where `at` is reading. */
  private next = 0;

  get bytes(): number {
    return 8 * this.length;
  }

  has(row: number): boolean {
    return 2 * row < this.spans.length && this.spans[2 * row] > 0;
  }

  typeOf(row: number): GeoJsonGeometry['type'] | undefined {
    return this.has(row) ? TYPES[this.numbers[this.spans[2 * row] - 1]][0] : undefined;
  }

  /** Whether a row has more than points. */
  hasEdges(row: number): boolean {
    return this.has(row) && this.numbers[this.spans[2 * row] - 1] >= FIRST_LINE_TYPE;
  }

  /** Roughly how many vertices a row has, or all rows. One that is a point counts none. */
  vertices(row?: number): number {
    if (row === undefined) return this.length >>> 1;
    return this.has(row) ? (this.spans[2 * row + 1] - this.spans[2 * row] + 1) >>> 1 : 0;
  }

  /** The numbers of a row that has a shape. Equal geometries have equal runs. */
  run(row: number): Float64Array {
    return this.numbers.subarray(this.spans[2 * row] - 1, this.spans[2 * row + 1]);
  }

  /** Writes a row's geometry as JSON, straight from its numbers. */
  *writeJson(row: number, bytes: Bytes): Steps {
    yield* this.writeGeometry(this.spans[2 * row] - 1, bytes);
  }

  /** The geometry is checked, and the row has none yet. */
  set(row: number, geometry: GeoJsonGeometry): void {
    const start = this.length;
    this.write(geometry);
    this.close(row, start);
  }

  /** Gives a row the geometry that a row of another has, if it has one. */
  copy(row: number, source: Shapes, from: number): void {
    if (!source.has(from)) return;
    const run = source.run(from);
    const start = this.length;
    this.length += run.length;
    this.numbers = withRoom(this.numbers, this.length);
    this.numbers.set(run, start);
    this.close(row, start);
  }

  /** Makes room for so many more vertices. */
  reserve(vertices: number): void {
    this.numbers = withRoom(this.numbers, this.length + 2 * vertices);
  }

  /** A copy whose `buffers` can be moved to another thread. */
  *clone(): Steps<Shapes> {
    const { count, length } = this;
    const numbers = new Float64Array(length);
    yield* strides(length, (from, to) => numbers.set(this.numbers.subarray(from, to), from), 65_536);
    return Object.assign(new Shapes(), { count, length, numbers, spans: this.spans.slice() });
  }

  get buffers(): ArrayBufferLike[] {
    return [this.numbers.buffer, this.spans.buffer];
  }

  at(row: number): GeoJsonGeometry | undefined {
    if (!this.has(row)) return undefined;
    this.next = this.spans[2 * row] - 1;
    return this.read();
  }

  private close(row: number, start: number): void {
    this.spans = withRoom(this.spans, 2 * row + 2);
    this.spans[2 * row] = start + 1;
    this.spans[2 * row + 1] = this.length;
    this.count++;
  }

  private push(number: number): void {
    if (this.length === this.numbers.length) this.numbers = withRoom(this.numbers, this.length + 1);
    // JSON has no -0.
    this.numbers[this.length++] = number + 0;
  }

  private write(geometry: GeoJsonGeometry): void {
    const type = TYPES.findIndex(([name]) => name === geometry.type);
    this.push(type);
    if (geometry.type === 'GeometryCollection') {
      this.push(geometry.geometries.length);
      for (const member of geometry.geometries) this.write(member);
    } else this.writeList(geometry.type === 'Point' ? [geometry.coordinates] : geometry.coordinates, TYPES[type][1]);
  }

  private writeList(list: unknown[], depth: number): void {
    this.push(list.length);
    if (depth > 0) {
      for (const member of list) this.writeList(member as unknown[], depth - 1);
      return;
    }
    const positions = list as Position[];
    const width = positions.reduce((most, { length }) => Math.max(most, length), 0);
    this.push(width);
    for (const position of positions) for (let axis = 0; axis < width; axis++) this.push(position[axis] ?? Number.NaN);
  }

  /** Like `writeCoordinates`, it returns where the run ends. */
  private *writeGeometry(start: number, bytes: Bytes): Steps<number> {
    const [type, depth] = TYPES[this.numbers[start]];
    let at = start + 1;
    if (type === 'GeometryCollection') {
      bytes.ascii('{"type":"GeometryCollection","geometries":[');
      for (let left = this.numbers[at++]; left > 0; left--) {
        at = yield* this.writeGeometry(at, bytes);
        if (left > 1) bytes.byte(COMMA);
      }
      bytes.byte(CLOSE);
    } else {
      bytes.ascii(`{"type":"${type}","coordinates":`);
      at = yield* this.writeCoordinates(at, depth, bytes, type !== 'Point');
    }
    bytes.ascii('}');
    return at;
  }

  private *writeCoordinates(start: number, depth: number, bytes: Bytes, isList = true): Steps<number> {
    const { numbers } = this;
    let at = start + (depth > 0 ? 1 : 2);
    if (isList) bytes.byte(OPEN);
    for (let member = 0; member < numbers[start]; member++) {
      if (member > 0) bytes.byte(COMMA);
      if (depth > 0) at = yield* this.writeCoordinates(at, depth - 1, bytes);
      else at = this.writePosition(at, numbers[start + 1], bytes);
      if (depth > 0 || member % POSITIONS_PER_STEP === 0) yield;
    }
    if (isList) bytes.byte(CLOSE);
    return at;
  }

  private writePosition(at: number, width: number, bytes: Bytes): number {
    bytes.byte(OPEN);
    for (let axis = 0; axis < width && !Number.isNaN(this.numbers[at + axis]); axis++) {
      if (axis > 0) bytes.byte(COMMA);
      bytes.number(this.numbers[at + axis]);
    }
    bytes.byte(CLOSE);
    return at + width;
  }

  private read(): GeoJsonGeometry {
    const [type, depth] = TYPES[this.numbers[this.next++]];
    if (type === 'GeometryCollection') return { type, geometries: this.readList(() => this.read()) };
    const coordinates = this.readCoordinates(depth);
    return { type, coordinates: type === 'Point' ? coordinates[0] : coordinates } as GeoJsonGeometry;
  }

  private readList<Member>(readMember: () => Member): Member[] {
    return Array.from({ length: this.numbers[this.next++] }, readMember);
  }

  private readCoordinates(depth: number): unknown[] {
    if (depth > 0) return this.readList(() => this.readCoordinates(depth - 1));
    const { numbers } = this;
    const positions: Position[] = new Array(numbers[this.next++]);
    const width = numbers[this.next++];
    for (let at = 0; at < positions.length; at++, this.next += width) {
      const position =
        width > 0 && !Number.isNaN(numbers[this.next]) ? [numbers[this.next], numbers[this.next + 1]] : [];
      for (let axis = 2; axis < width && !Number.isNaN(numbers[this.next + axis]); axis++) {
        position.push(numbers[this.next + axis]);
      }
      positions[at] = position;
    }
    return positions;
  }
}
