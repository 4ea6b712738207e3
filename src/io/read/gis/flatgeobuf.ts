// FlatGeobuf is 8 bytes of magic, a header, an optional index and the features. The header and each feature are a table
// of FlatBuffers after its length.
import { InputError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import { curveError, GEOMETRY_TYPES, MOST_NESTING, nestingError } from '../../../shape/wkt.ts';
import type { Cell } from '../../../table/cell.ts';
import { shortestFloat32 } from '../floats.ts';
import type { Input } from '../input.ts';
import { parseValue } from '../json/values.ts';
import type { RowBatch, TableReader } from '../reader.ts';
import { scalarCell } from '../values.ts';
import { checkVertices } from '../vertices.ts';
import { OTHER_TYPES } from '../wkb.ts';
import { ByteWindow } from './byte-window.ts';
import { cutShort, damaged, FeatureBatch, tableOfFeatures } from './features.ts';
import { FlatTable } from './flat-table.ts';

// The positions of fields in header.fbs and feature.fbs.
const HEADER = { geometryType: 2, columns: 7, featureCount: 8, indexNodeSize: 9, crs: 10 };
const COLUMN = { name: 0, type: 1 };
const CRS = { organization: 0, code: 1, wkt: 4, codeText: 5 };
const FEATURE = { geometry: 0, properties: 1 };
const GEOMETRY = { ends: 0, xy: 1, z: 2, type: 6, parts: 7 };

const VERSION = 3;
const MAGIC_BYTES = 8;
const MOST_HEADER_BYTES = 10 * 2 ** 20;
const DEFAULT_NODE_SIZE = 16;
const NODE_BYTES = 40;
const POLYGON = GEOMETRY_TYPES.indexOf('Polygon') + 1;

function jsonCell(bytes: Buffer): Json {
  try {
    return parseValue(bytes.toString());
  } catch {
    return bytes.toString();
  }
}

/** The size of a value, or 0 if that stands before it, and how to read it. */
type ValueType = [size: number, read: (bytes: Buffer) => Json];

/** As ISO 8601 text. */
const DATE_TIME: ValueType = [0, (bytes) => bytes.toString()];

/** By a column's type. */
const COLUMN_TYPES: ValueType[] = [
  [1, (bytes) => bytes.readInt8()],
  [1, (bytes) => bytes.readUInt8()],
  [1, (bytes) => bytes.readUInt8() !== 0],
  [2, (bytes) => bytes.readInt16LE()],
  [2, (bytes) => bytes.readUInt16LE()],
  [4, (bytes) => bytes.readInt32LE()],
  [4, (bytes) => bytes.readUInt32LE()],
  [8, (bytes) => scalarCell(bytes.readBigInt64LE())],
  [8, (bytes) => scalarCell(bytes.readBigUInt64LE())],
  [4, (bytes) => scalarCell(shortestFloat32(bytes.readFloatLE()))],
  [8, (bytes) => scalarCell(bytes.readDoubleLE())],
  [0, (bytes) => bytes.toString()],
  [0, jsonCell],
  DATE_TIME,
  [0, scalarCell],
];

function crsOf(crs?: FlatTable): string | undefined {
  if (!crs) return undefined;
  const organization = crs.text(CRS.organization).toUpperCase() || 'EPSG';
  const code = crs.integer(CRS.code, 4) || crs.text(CRS.codeText);
  const name = code ? `${organization}:${code}` : undefined;
  return name && organization === 'EPSG' ? name : crs.text(CRS.wkt) || name;
}

/** The size of a packed R-tree. */
function indexBytes(count: number, nodeSize: number): number {
  if (count === 0 || nodeSize === 0) return 0;
  let [level, nodes] = [count, count];
  do {
    level = Math.ceil(level / Math.max(2, nodeSize));
    nodes += level;
  } while (level > 1);
  return nodes * NODE_BYTES;
}

function parseHeader(bytes: Buffer) {
  const header = new FlatTable(bytes);
  const columns = header.tables(HEADER.columns);
  const count = header.integer(HEADER.featureCount, 6);
  const types = columns.map((column) => COLUMN_TYPES[column.integer(COLUMN.type, 1)]);
  if (!types.every(Boolean)) throw new RangeError('A column has no known type.');
  return {
    names: columns.map((column) => column.text(COLUMN.name)),
    types,
    /** 0 if the writer didn't know it. */
    count,
    geometryType: header.integer(HEADER.geometryType, 1),
    indexBytes: indexBytes(count, header.integer(HEADER.indexNodeSize, 2, DEFAULT_NODE_SIZE)),
    crs: crsOf(header.table(HEADER.crs)),
  };
}

/** Each value follows the number of its column. */
function parseProperties(bytes: Buffer, types: typeof COLUMN_TYPES): Cell[] {
  const cells = new Array<Cell>(types.length).fill(null);
  // Some writers pad with a byte.
  for (let at = 0; at + 1 < bytes.length; ) {
    const column = bytes.readUInt16LE(at);
    if (column >= types.length) throw new RangeError('A value has no column.');
    const [size, read] = types[column];
    const start = at + (size === 0 ? 6 : 2);
    at = start + (size || bytes.readUInt32LE(at + 2));
    if (at > bytes.length) throw new RangeError('A value runs past its feature.');
    cells[column] = read(bytes.subarray(start, at));
  }
  return cells;
}

/** `spend` hears of each part before it is built. */
function parseGeometry(table: FlatTable, given: number, spend: (vertices: number) => void, depth = 1): Json {
  const code = given || table.integer(GEOMETRY.type, 1);
  const type = GEOMETRY_TYPES[code - 1];
  const other = OTHER_TYPES[code - 1 - GEOMETRY_TYPES.length];
  if (!type) throw other ? curveError(other) : new InputError(`${code} is no type of geometry`);
  const xy = table.vector(GEOMETRY.xy, 8);
  spend(xy.length / 16);
  if (type === 'GeometryCollection' || (type === 'MultiPolygon' && xy.length === 0)) {
    if (depth > MOST_NESTING) throw nestingError();
    const partType = type === 'MultiPolygon' ? POLYGON : 0;
    const parts = table.tables(GEOMETRY.parts).map((part) => parseGeometry(part, partType, spend, depth + 1));
    if (partType === 0) return { type, geometries: parts };
    return { type, coordinates: parts.map((part) => (part as { coordinates: Json }).coordinates) };
  }

  const z = table.vector(GEOMETRY.z, 8);
  const points: number[][] = [];
  for (let at = 0; at < xy.length; at += 16) {
    const [x, y] = [xy.readDoubleLE(at), xy.readDoubleLE(at + 8)];
    const height = z.length > 0 ? z.readDoubleLE(at / 2) : Number.NaN;
    points.push(Number.isNaN(height) ? [x, y] : [x, y, height]);
  }
  if (type === 'Point') return { type, coordinates: points[0] ?? [] };
  if (type === 'MultiPoint' || type === 'LineString' || points.length === 0) return { type, coordinates: points };
  const ends = table.vector(GEOMETRY.ends, 4);
  const lines = ends.length === 0 ? [points] : [];
  for (let at = 0, start = 0; at < ends.length; at += 4) {
    const end = ends.readUInt32LE(at);
    if (end < start || end > points.length) throw new RangeError('A ring runs past its points.');
    lines.push(points.slice(start, end));
    start = end;
  }
  return { type, coordinates: type === 'MultiPolygon' ? [lines] : lines };
}

export async function openFlatGeobuf(input: Input): Promise<TableReader> {
  const { name } = input;
  const explain = (error: unknown, where: string) =>
    error instanceof RangeError ? damaged(name, `${where} can't be decoded`, error) : error;
  const file = new ByteWindow(input);
  const top = await file.read(0, MAGIC_BYTES + 4, 'its header');
  if (top[3] !== VERSION) {
    throw new InputError(`${name} is FlatGeobuf of version ${top[3]}, and only ${VERSION} is read. Export it again.`);
  }
  const headerBytes = top.readUInt32LE(MAGIC_BYTES);
  if (headerBytes > MOST_HEADER_BYTES) throw damaged(name, "its header can't be decoded");
  const header = await file
    .read(top.length, headerBytes, 'its header')
    .then(parseHeader)
    .catch((error) => Promise.reject(explain(error, 'its header')));

  const batch = new FeatureBatch(name);
  function add(bytes: Buffer, number: number): void {
    let [vertices, parts] = [0, 0];
    function spend(count: number): void {
      vertices += count;
      // Parts that point at the same bytes could make a small file unfold without end.
      if (16 * vertices + 4 * ++parts > bytes.length) throw new RangeError('Parts share their bytes.');
      if (count > 0) checkVertices(name, number, vertices);
    }
    try {
      const feature = new FlatTable(bytes);
      const geometry = feature.table(FEATURE.geometry);
      const cells = parseProperties(feature.vector(FEATURE.properties), header.types);
      batch.add(number, cells, () => (geometry ? parseGeometry(geometry, header.geometryType, spend) : null));
    } catch (error) {
      throw explain(error, `feature ${number}`);
    }
  }

  async function* batches(): AsyncGenerator<RowBatch> {
    let at = top.length + headerBytes + header.indexBytes;
    let count = 0;
    while (file.held(at, 1) || !(await file.endsAt(at))) {
      count++;
      const length = (file.held(at, 4) ?? (await file.read(at, 4, `feature ${count}`))).readUInt32LE();
      add(file.held(at + 4, length) ?? (await file.read(at + 4, length, `feature ${count}`)), count);
      at += 4 + length;
      if (batch.isFull) yield batch.take();
    }
    if (count < header.count) throw cutShort(name, `feature ${count + 1} of ${header.count}`);
    yield batch.take();
  }
  const types = header.types.map((type) => (type === DATE_TIME ? ('datetime' as const) : undefined));
  return tableOfFeatures(input, batches(), { format: 'flatgeobuf', columns: header.names, types, crs: header.crs });
}
