import { formatCount } from '../../../core/counts.ts';
import { InputError, show } from '../../../core/errors.ts';
import { isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { Cell } from '../../../table/cell.ts';
import { foreignMembers, type Properties } from '../../../table/item.ts';
import type { RowBatch } from '../reader.ts';
import { type FeatureMember, GEOMETRY_KEYS, type RecordSchema } from './runs.ts';
import { withUnsafeId } from './values.ts';

/** Records in file order, before they are laid out as cells. */
export interface RecordBatch {
  records: Json[];
  lines: number[];
  /** By position. Such a record is the text that could not be parsed. */
  faults?: Map<number, string>;
  /** Whether each record is a top-level value. */
  sequence: boolean;
  /** The object that holds the list of records, as far as it has been read, and the list's name. */
  wrapper?: JsonObject;
  path?: string;
  /** Set on a last batch with no records, if the document is TopoJSON. */
  topology?: JsonObject;
}

const MOST_COLUMNS = 16_384;
/** With more keys than this, a pattern that lists them is slow to compile and to match. */
const MOST_RUN_KEYS = 256;
/** Rows are sparse once there are this many columns for each cell of the average row. */
const SPARSE_COLUMNS_PER_CELL = 32;
/** V8 keeps an array this long as a hash table, and leaves it so when it is shortened. */
const SPARSE_LENGTH = 2 ** 30;
const RUN_MEMBERS = new Set(['type', 'id', 'properties', 'geometry']);
const FEATURE_TYPE = /^\s*feature\s*$/i;
const FEATURE_MEMBERS = new Set(['id', 'geometry', 'properties', 'bbox']);

/** `type` alone won't do: some writers leave it out, and a plain record may have a `type` of its own. */
export function isFeature(record: Json): record is JsonObject {
  if (!isObject(record) || !('geometry' in record || 'properties' in record)) return false;
  if (typeof record.type === 'string') return FEATURE_TYPE.test(record.type);
  return 'geometry' in record && 'properties' in record && Object.keys(record).every((key) => FEATURE_MEMBERS.has(key));
}

export function isGeometry(record: Json): boolean {
  if (!isObject(record) || typeof record.type !== 'string') return false;
  const parts = record.type === 'GeometryCollection' ? record.geometries : record.coordinates;
  return Array.isArray(parts) && Object.keys(record).filter((key) => key !== 'bbox' && key !== 'crs').length === 2;
}

/** Overpass lists ways after all the nodes, often past the sample, and puts a way's point under `center`. */
function withCenter(record: JsonObject): JsonObject {
  const { type, center } = record;
  const isArea = (type === 'way' || type === 'relation') && isObject(center) && 'lat' in center && 'lon' in center;
  return isArea ? { ...record, lat: record.lat ?? center.lat, lon: record.lon ?? center.lon } : record;
}

/** A record that fits no column lies past them all, as the extra cells of a CSV row do, so that it isn't lost. */
export const strayCells = (record: Json, columnCount: number): Cell[] => [...new Array(columnCount), record];

/** Gives each key a column, in order of first appearance, and lays records out as cells. */
export class RecordColumns {
  readonly names: string[] = [];
  idColumn?: number;
  geometryColumn?: number;
  readonly #file: string;
  readonly #byKey = new Map<string, number>();
  readonly #taken = new Set<string>();
  #rowCount = 0;
  #cellCount = 0;

  /** @param first The first records. A property in them keeps its name where a Feature's own member has the same. */
  constructor(file: string, first: Json[]) {
    this.#file = file;
    const features = first.filter(isFeature);
    const idIsTaken = features.some(({ properties }) => isObject(properties) && 'id' in properties);
    if (features.some(({ id }) => id != null)) this.idColumn = this.#append(idIsTaken ? 'feature_id' : 'id');
    for (const { properties } of features) this.#place(isObject(properties) ? properties : {}, this.newRow());
    if (features.length > 0 || first.some(isGeometry)) this.geometryColumn = this.#append('geometry');
  }

  rows({ records, lines, faults = new Map() }: RecordBatch): RowBatch {
    const members: Properties[] = [];
    const cells = records.map((record, i) => {
      if (isFeature(record)) {
        const foreign = foreignMembers(record);
        if (foreign) members[i] = foreign;
        return this.#featureCells(record, lines[i]);
      }
      if (isObject(record))
        return isGeometry(record)
          ? this.#featureCells({ geometry: record }, 0)
          : this.endRow(this.#place(withCenter(record), this.newRow()));
      if (!faults.has(i)) faults.set(i, `it is ${show(record)}, where an object is expected`);
      return strayCells(record, this.names.length);
    });
    return { cells, lines, ...(faults.size > 0 && { faults }), ...(members.length > 0 && { members }) };
  }

  /** The schema of the records that are like this one and need no new column, if they can be read in runs. */
  schemaOf(record: Json): RecordSchema | undefined {
    const byKey = this.#byKey;
    if (!isObject(record)) return undefined;
    const keysExcept = (...left: string[]): RecordSchema['keys'] =>
      byKey.size > MOST_RUN_KEYS
        ? undefined
        : [...byKey].filter(([key]) => !left.includes(key)).map(([key, column]) => [JSON.stringify(key), column]);
    if (isFeature(record)) {
      const members = Object.keys(record) as FeatureMember[];
      if (record.type !== 'Feature' || !members.every((name) => RUN_MEMBERS.has(name))) return undefined;
      return { keys: keysExcept(), members, idColumn: this.idColumn, geometryColumn: this.geometryColumn };
    }
    // Of those keys, only `properties` can make a record a Feature when it has no `type`.
    const hasGeometryKey = GEOMETRY_KEYS.some((key) => byKey.has(key));
    return { keys: hasGeometryKey ? keysExcept('properties', 'type') : keysExcept('properties') };
  }

  /** Starts a row, for `endRow` to finish. A few cells among thousands of columns get no room for the holes. */
  newRow(): Cell[] {
    const cells: Cell[] = [];
    const rows = ++this.#rowCount;
    if (this.names.length * rows > SPARSE_COLUMNS_PER_CELL * (this.#cellCount + rows)) cells.length = SPARSE_LENGTH;
    return cells;
  }

  endRow(cells: Cell[]): Cell[] {
    if (cells.length === SPARSE_LENGTH) cells.length = this.names.length;
    return cells;
  }

  /** The column for a cell of this key, which is added if the key is new. */
  columnFor(key: string): number {
    this.#cellCount++;
    let column = this.#byKey.get(key);
    if (column === undefined) {
      // A key that was cut from a run would keep all of its text in memory.
      const own = structuredClone(key);
      column = this.#append(own, 'properties_');
      this.#byKey.set(own, column);
    }
    return column;
  }

  #featureCells(feature: JsonObject, line: number): Cell[] {
    const cells = this.newRow();
    const { id, properties, geometry = null } = feature;
    if (id != null) {
      if (withUnsafeId.has(feature)) {
        throw new InputError(
          `${this.#file}, feature ${line}: the id ${id} is too large for a JSON number to hold exactly. Put it in quotes.`,
        );
      }
      this.idColumn ??= this.#append('id');
      cells[this.idColumn] = id;
    }
    if (isObject(properties)) this.#place(properties, cells);
    this.geometryColumn ??= this.#append('geometry');
    cells[this.geometryColumn] = geometry;
    return this.endRow(cells);
  }

  #place(object: JsonObject, cells: Cell[]): Cell[] {
    for (const key in object) cells[this.columnFor(key)] = object[key];
    return cells;
  }

  #append(name: string, prefix = 'feature_'): number {
    if (this.names.length >= MOST_COLUMNS) {
      const limit = formatCount(MOST_COLUMNS);
      throw new InputError(
        `${this.#file} has over ${limit} different keys. Save a list of records with the same keys.`,
      );
    }
    if (this.#taken.has(name)) return this.#append(prefix + name, prefix);
    this.#taken.add(name);
    return this.names.push(name) - 1;
  }
}
