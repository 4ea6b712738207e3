import { InputError, show } from '../../../core/errors.ts';
import type { Json, JsonObject } from '../../../core/json.ts';
import { msg, setting } from '../../../core/message.ts';
import { fitsDegrees } from '../../crs/check.ts';
import { crsMemberOf, firstPosition } from '../../crs/convert.ts';
import { findCrs } from '../../crs/crs.ts';
import { type Chunks, prepend, take, textsOf } from '../chunks.ts';
import { Grid } from '../grid.ts';
import type { Input } from '../input.ts';
import { lookAhead, SAMPLE_ROWS, tableOfRows } from '../parsed-rows.ts';
import type { PieceSize, RowBatch, TableOptions, TableReader } from '../reader.ts';
import { isRecord } from '../values.ts';
import { SAMPLE_VERTICES, verticesIn } from '../vertices.ts';
import { JsonDocument } from './document.ts';
import { lineBatches, separatorOf } from './lines.ts';
import { isFeature, isGeometry, type RecordBatch, RecordColumns, strayCells } from './rows.ts';
import { readRun } from './run-reader.ts';
import { type FindRun, joinRuns, type RecordRun, runFinder } from './runs.ts';

const JUDGED_CHARS = 256 * 1024;
const USUAL_PIECE_BYTES = 250_000;

/** Each takes some milliseconds to compile, so a file whose records keep changing goes on with the last. */
const MOST_SCHEMAS = 16;

/** V8 asks the system for fresh memory for each string over 128 kB, which takes as long as finding the runs in it. */
const SHORT_CHUNK_BYTES = 48 * 1024;

/** Cuts chunks of UTF-8 short, between characters, whenever that `isWanted`. */
async function* shortened(chunks: Chunks, isWanted: () => boolean): Chunks {
  for await (const chunk of chunks) {
    for (let start = 0, end = 0; start < chunk.length; start = end) {
      end = isWanted() ? start + SHORT_CHUNK_BYTES : chunk.length;
      while (end < chunk.length && (chunk[end] & 0xc0) === 0x80) end++;
      yield chunk.subarray(start, end);
    }
  }
}

/** `first` are the batches that hold the sample. `all` yields them again and then the rest, which may come as runs. */
async function startReading(input: Input, options: TableOptions) {
  let finder: FindRun | undefined;
  // Chunks are short only while each has a run. The parser is faster on long ones, which cut fewer records in two.
  let foundRun = false;
  function expectsRun(): boolean {
    const expects = foundRun;
    foundRun = false;
    return expects;
  }
  const chunks = textsOf(shortened(input.utf8(), expectsRun));
  const start = await take(chunks, JUDGED_CHARS);
  const separator = separatorOf(start.join(''));
  const text = prepend(start, chunks);
  const finders = new Map<string, FindRun>();
  const findRun: FindRun = (...where) => {
    const run = finder?.(...where);
    foundRun = run !== undefined;
    return run;
  };
  const parts = separator ? lineBatches(input.name, text, separator, { findRun }) : documentBatches();
  async function* documentBatches(): AsyncGenerator<RecordBatch | RecordRun> {
    const document = new JsonDocument(input.name, options.sheet, input.member?.sheetPrefix);
    for await (const batch of document.batches(text, findRun)) {
      if ('json' in batch || !batch.topology) yield batch;
      else yield* (await import('./topojson.ts')).topologyBatches(input, batch.topology, options.sheet);
    }
  }
  let count = 0;
  let vertices = 0;
  const [first, all] = await lookAhead(parts, (batch) => {
    const { records } = batch as RecordBatch;
    count += records.length;
    for (const record of records) vertices += verticesIn(isFeature(record) ? record.geometry : record);
    return count >= SAMPLE_ROWS || vertices >= SAMPLE_VERTICES;
  });

  /** Looks for runs of records like the last of this batch, which has its columns. */
  function follow({ records }: RecordBatch, columns: RecordColumns): void {
    const schema = columns.schemaOf(records[records.length - 1]);
    if (!schema) return;
    const key = JSON.stringify(schema);
    if (!finders.has(key) && finders.size < MOST_SCHEMAS) finders.set(key, runFinder(schema, separator !== undefined));
    finder = finders.get(key) ?? finder;
  }
  return { byLine: separator !== undefined, first: first as RecordBatch[], all, follow };
}

function declaredCrs({ wrapper, records: [first] }: RecordBatch): string | undefined {
  const holders = isFeature(first) ? [first, first.geometry] : isGeometry(first) ? [first] : [];
  return [wrapper, ...holders].map(crsMemberOf).find((crs) => crs !== undefined);
}

function looksProjected(records: Json[]): boolean {
  const positions = records.map((record) => (isFeature(record) ? firstPosition(record.geometry) : undefined));
  return positions.filter((position) => position && !fitsDegrees(position)).length * 2 > positions.length;
}

/** The names beside a list of rows, as in `{ "columns": ["lat", "lon"], "data": [[1, 2]] }`. */
function namesIn(wrapper: JsonObject | undefined): string[] | undefined {
  const names = wrapper?.columns ?? wrapper?.fields;
  return Array.isArray(names) && names.every((name) => typeof name === 'string') ? names : undefined;
}

function gridOf(input: Input, first: RecordBatch[], options: TableOptions) {
  const asRows = ({ records, lines, faults = new Map() }: RecordBatch, columnCount?: number): RowBatch => {
    const cells = records.map((record, i) => {
      if (Array.isArray(record)) return record;
      if (!faults.has(i)) faults.set(i, `it is ${show(record)}, where a list is expected`);
      return columnCount === undefined ? [] : strayCells(record, columnCount);
    });
    return { cells, lines, faults };
  };
  const start = { cells: first.flatMap((batch) => asRows(batch).cells), lines: first.flatMap(({ lines }) => lines) };
  const grid = new Grid(input, start, options, namesIn(first[0].wrapper));
  return {
    names: grid.names,
    hasHeader: grid.hasHeader,
    rows: (batch: RecordBatch) => grid.rows(asRows(batch, grid.names.length)),
  };
}

/** Reads GeoJSON, a list of records with or without a wrapper, or a sequence of records. */
export async function openJson(input: Input, options: TableOptions): Promise<TableReader> {
  if (options.allColumns) await input.allowRereading();
  const noteCount = input.notes.length;
  let reading = await startReading(input, options);
  const { first } = reading;
  const records = first.flatMap((batch) => batch.records);
  const { wrapper, path, sequence } = first[0];
  const isGrid = Array.isArray(records.find(isRecord));
  const keyed = isGrid ? undefined : new RecordColumns(input.name, records);
  const layout = keyed ?? gridOf(input, first, options);
  let crs = declaredCrs(first[0]);

  /** A run stays text unless it may bring new keys. */
  const pass = (run: RecordRun) => (run.schema.keys ? run : readRun(run, keyed as RecordColumns));

  // A grid has its columns already, and would not leave out its header a second time.
  // GeoServer declares its system after the features, so a file that needs one is searched for it.
  if (keyed && (options.allColumns || (!(crs ?? options.crs) && input.canReread && looksProjected(records)))) {
    for await (const batch of reading.all) {
      if ('json' in batch) {
        pass(batch);
        continue;
      }
      layout.rows(batch);
      reading.follow(batch, keyed);
      crs ??= declaredCrs(batch);
    }
    // The second reading gives its notes again.
    input.notes.length = noteCount;
    reading = await startReading(input, options);
  }

  let table: TableReader | undefined;
  async function* rows(): AsyncGenerator<RowBatch | RecordRun> {
    for await (const batch of reading.all) {
      if ('json' in batch) {
        yield pass(batch);
        continue;
      }
      const late = crs === undefined ? declaredCrs(batch) : undefined;
      crs ??= late;
      const laidOut = layout.rows(batch);
      if (keyed) reading.follow(batch, keyed);
      if (table) {
        // Whoever judged the table by its sample has not seen this one.
        if (late && options.crs === undefined && findCrs(late)) {
          throw new InputError(
            msg`${input.name} declares its coordinate system only after its first features. Give ${setting({ crs: late })}.`,
          );
        }
        Object.assign(table, found());
      }
      yield laidOut;
    }
  }
  const found = () => ({
    crs,
    encoding: input.encoding,
    idColumn: keyed?.idColumn,
    geometryColumn: keyed?.geometryColumn,
  });

  const isGeo = keyed?.geometryColumn !== undefined || wrapper?.type === 'FeatureCollection';
  if (path && path !== 'features' && wrapper?.type !== 'GeometryCollection')
    input.notes.push(`Read the list ${show(path)} of ${input.name}.`);
  let wanted: PieceSize | undefined;
  const pieceBytes = () => Math.max(USUAL_PIECE_BYTES, wanted?.bytes ?? 0);
  table = await tableOfRows(input, joinRuns(rows(), pieceBytes), {
    geometryColumn: keyed?.geometryColumn,
    format: wrapper?.type === 'Topology' ? 'topojson' : sequence ? 'ndjson' : isGeo ? 'geojson' : 'json',
    unit: reading.byLine ? 'line' : isGeo ? 'feature' : 'record',
    hasHeader: 'hasHeader' in layout ? layout.hasHeader : true,
    columns: layout.names,
  });
  const { pieces } = table;
  return Object.assign(table, found(), {
    pieces(size?: PieceSize) {
      wanted = size;
      return pieces();
    },
  });
}
