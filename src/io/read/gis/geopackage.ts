// A GeoPackage is an SQLite database with a table or a view for each layer. A geometry is a short header and WKB.
import { setImmediate } from 'node:timers/promises';
import type { Database, SQLiteValue } from 'node-sqlite3-wasm';
import { InputError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import { shortestFloat32 } from '../floats.ts';
import type { Input } from '../input.ts';
import { chooseLayer } from '../layers.ts';
import { tableOfRows } from '../parsed-rows.ts';
import type { RowBatch, TableOptions, TableReader } from '../reader.ts';
import { scalarCell } from '../values.ts';
import { checkWkbSize, parseWkb } from '../wkb.ts';
import { FeatureBatch, tableOfFeatures } from './features.ts';
import { openDatabase } from './sqlite.ts';

/** By the code in a geometry's flags. */
const ENVELOPE_BYTES = [0, 32, 48, 48, 64];
const HEADER_BYTES = 8;
const IS_EMPTY = 0x10;

interface LayerTable {
  name: string;
  /** Null in a table of attributes alone. */
  geometry: string | null;
  srsId: number | null;
}

interface ColumnInfo {
  name: string;
  type: string;
  pk: number;
}

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

class RecursiveView extends Error {}

/** Only recursion can make a query endless, and nothing can interrupt SQLite while it looks for the next row. */
const isRecursive = (database: Database, sql: string, values: SQLiteValue[] = []) =>
  database.all(`EXPLAIN QUERY PLAN ${sql}`, values).some(({ detail }) => detail === 'RECURSIVE STEP');

function select<Row>(database: Database, sql: string, ...values: SQLiteValue[]): Row[] {
  if (isRecursive(database, sql, values)) throw new RecursiveView();
  return database.all(sql, values) as Row[];
}

function explain(file: string, error: unknown): unknown {
  if (error instanceof RecursiveView) {
    const cure = 'Save it as a table, or choose another layer';
    return new InputError(`Can't read ${file} through a recursive view, which may never end. ${cure}.`);
  }
  if (!(error instanceof Error) || error.name !== 'SQLite3Error') return error;
  const message = `Can't read ${file} as a GeoPackage (${error.message}). Copy it again, or export the layer again.`;
  return new InputError(message, { cause: error });
}

function layersOf(file: string, database: Database) {
  const has = (table: string) =>
    select(database, 'SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE', table).length > 0;
  if (!has('gpkg_contents')) {
    throw new InputError(
      `${file} is an SQLite database but not a GeoPackage. Export it as GeoPackage, GeoJSON or CSV.`,
    );
  }
  const spatial = has('gpkg_geometry_columns')
    ? select<LayerTable>(
        database,
        'SELECT table_name AS name, column_name AS geometry, srs_id AS srsId FROM gpkg_geometry_columns ORDER BY rowid',
      )
    : [];
  // QGIS keeps its styles in a table of attributes.
  const plain = select<LayerTable>(
    database,
    `SELECT table_name AS name, NULL AS geometry, NULL AS srsId FROM gpkg_contents
     WHERE data_type IN ('attributes', 'aspatial') AND table_name <> 'layer_styles' ORDER BY rowid`,
  );
  const layers = [...spatial, ...plain].filter(({ name }) => has(name));
  return layers.map((layer) => ({
    ...layer,
    get isMinor() {
      const firstRow = `SELECT 1 FROM ${quoted(layer.name)} LIMIT 1`;
      return isRecursive(database, firstRow) || select(database, firstRow).length === 0;
    },
  }));
}

function crsOf(database: Database, srsId: number | null): string | undefined {
  const [row] = select<Record<string, SQLiteValue>>(
    database,
    'SELECT * FROM gpkg_spatial_ref_sys WHERE srs_id = ?',
    srsId,
  );
  // The standard has 0 and -1 for systems that are not known, and GDAL has a name.
  if (!row || Number(srsId) <= 0 || row.srs_name === 'Undefined SRS') return undefined;
  if (/^epsg$/i.test(String(row.organization))) return `EPSG:${row.organization_coordsys_id}`;
  const texts = [row.definition, row.definition_12_063].map((text) => String(text ?? '').trim());
  return texts.find((text) => text !== '' && text !== 'undefined');
}

function converterFor({ type }: ColumnInfo): (value: SQLiteValue) => Json {
  if (/^bool/i.test(type)) return (value) => (value === 0 || value === 1 ? value === 1 : scalarCell(value));
  if (!/^float$/i.test(type)) return scalarCell;
  return (value) => scalarCell(typeof value === 'number' ? shortestFloat32(value) : value);
}

function parseGeometry(blob: SQLiteValue, file: string, feature: number): Json {
  if (blob === null) return null;
  const isGeometry = blob instanceof Uint8Array && blob[0] === 0x47 && blob[1] === 0x50;
  const envelope = isGeometry ? ENVELOPE_BYTES[(blob[3] >> 1) & 7] : undefined;
  if (!isGeometry || envelope === undefined) throw new InputError("its geometry lacks GeoPackage's header");
  if (blob[3] & IS_EMPTY) return null;
  const wkb = blob.subarray(HEADER_BYTES + envelope);
  checkWkbSize(file, feature, wkb);
  return parseWkb(wkb).geometry;
}

async function readLayer(input: Input, database: Database, wanted?: string): Promise<TableReader> {
  const layer = chooseLayer(input, layersOf(input.name, database), wanted);
  const all = select<ColumnInfo>(database, 'SELECT name, type, pk FROM pragma_table_xinfo(?)', layer.name);
  const columns = all.filter(({ name }) => name.toLowerCase() !== layer.geometry?.toLowerCase());
  const names = columns.map(({ name }) => name);
  const converters = columns.map(converterFor);
  const table = quoted(layer.name);
  // Rows come as objects, and a column's own name may be `__proto__`.
  const keys = names.map((_, at) => `c${at}`);
  const list = names.map((name, at) => `${quoted(name)} AS ${keys[at]}`);
  list.push(`${layer.geometry === null ? 'NULL' : `${table}.${quoted(layer.geometry)}`} AS shape`);
  const allRows = `SELECT ${list.join(', ')} FROM ${table}`;
  if (isRecursive(database, allRows)) throw new RecursiveView();
  const statement = database.prepare(allRows);
  input.onClose(() => {
    try {
      statement.finalize();
    } catch {
      // It repeats the error of its last step.
    }
  });

  let done = 0;
  async function* batches(): AsyncGenerator<RowBatch> {
    const batch = new FeatureBatch(input.name);
    try {
      for (const row of statement.iterate() as Iterable<Record<string, SQLiteValue>>) {
        const { shape } = row;
        done++;
        const cells = keys.map((key, at) => converters[at](row[key]));
        batch.add(done, cells, layer.geometry === null ? undefined : () => parseGeometry(shape, input.name, done));
        if (!batch.isFull) continue;
        yield batch.take();
        // SQLite never waits, so signals are handled here.
        await setImmediate();
      }
    } catch (error) {
      throw explain(input.name, error);
    }
    yield batch.take();
  }

  let total: number | undefined;
  function progress(): number | undefined {
    // A view has no key, and may take as long to count as to read.
    if (key < 0 || !database.isOpen) return undefined;
    total ??= select<{ last: number }>(database, `SELECT max(${quoted(names[key])}) AS last FROM ${table}`)[0].last;
    return Math.min(1, done / Number(total)) || undefined;
  }
  const key = columns.findIndex(({ pk }) => pk === 1);
  const hasOwnId = names.some((name) => /^id$/i.test(name));
  const facts = {
    format: 'geopackage' as const,
    columns: names,
    types: columns.map(({ type }) => (/^date(time)?$/i.test(type) ? ('datetime' as const) : undefined)),
    idColumn: hasOwnId || key < 0 ? undefined : key,
    progress,
  };
  if (layer.geometry === null) return tableOfRows(input, batches(), { ...facts, unit: 'row', hasHeader: true });
  return tableOfFeatures(input, batches(), { ...facts, crs: crsOf(database, layer.srsId) });
}

export async function openGeoPackage(input: Input, options: TableOptions): Promise<TableReader> {
  try {
    return await readLayer(input, await openDatabase(input), options.sheet);
  } catch (error) {
    throw explain(input.name, error);
  }
}
