import { parquetMetadataAsync, parquetRead, parquetSchema } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { formatCount } from '../../../core/counts.ts';
import { InputError, limitError } from '../../../core/errors.ts';
import { checkMemory } from '../../../core/memory.ts';
import type { Cell } from '../../../table/cell.ts';
import type { ColumnPiece } from '../columns.ts';
import type { Input } from '../input.ts';
import { rowsPerPiece, tableOfRows } from '../parsed-rows.ts';
import type { TableOptions, TableReader } from '../reader.ts';
import { type Converter, claimColumn, columnTypeOf, parsersFor } from './cells.ts';
import { markDurations } from './durations.ts';
import { findGeoColumn } from './geo.ts';

/** A row group is unpacked whole. Runs of one value pack to nothing, so its values are limited as well as its bytes. */
const MOST_GROUP_BYTES = 2_000_000_000;
const MOST_GROUP_VALUES = 200_000_000;
/** The least that a value takes of the heap while its group is unpacked. */
const BYTES_PER_VALUE = 24;

/** A column of nulls has a page of no bytes, on which the library's LZ4 fails. */
const COMPRESSORS = Object.fromEntries(
  Object.entries(compressors).map(([codec, unpack]) => [
    codec,
    (packed: Uint8Array, length: number) => (length === 0 ? new Uint8Array(0) : unpack(packed, length)),
  ]),
);

/** A column's values, read once and in order. Each page is let go as soon as it has been read. */
class Pages {
  readonly #pages: ArrayLike<unknown>[] = [];
  #at = 0;

  add(page: ArrayLike<unknown>): void {
    if (page.length > 0) this.#pages.push(page);
  }

  /** The next cells, as a typed array if all are numbers. */
  take(count: number, toCell: Converter): Float64Array | Cell[] {
    const numbers = new Float64Array(count);
    for (let row = 0; row < count; row++) {
      const cell = toCell(this.#next());
      if (typeof cell === 'number') numbers[row] = cell;
      else {
        const cells: Cell[] = [...numbers.subarray(0, row), cell];
        while (cells.length < count) cells.push(toCell(this.#next()));
        return cells;
      }
    }
    return numbers;
  }

  #next(): unknown {
    const page = this.#pages[0];
    const value = page?.[this.#at++];
    if (this.#at === page?.length) {
      this.#pages.shift();
      this.#at = 0;
    }
    return value;
  }
}

function damaged(name: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  const message = `Can't read ${name} as Parquet (${(error as Error).message}). Copy it again, or save it as CSV.`;
  return new InputError(message, { cause: error });
}

export async function openParquet(input: Input, options: TableOptions): Promise<TableReader> {
  const bytes = await input.bytes();
  try {
    return await readParquet(input, bytes, Math.min(options.maxBytes ?? Infinity, MOST_GROUP_BYTES));
  } catch (error) {
    throw damaged(input.name, error);
  }
}

async function readParquet(input: Input, bytes: Buffer, mostBytes: number): Promise<TableReader> {
  const file = {
    byteLength: bytes.length,
    slice: (start: number, end?: number) => new Uint8Array(bytes.subarray(start, end)).buffer,
  };
  const metadata = await parquetMetadataAsync(file, { geoparquet: false });
  const mostValues = Math.min(mostBytes, MOST_GROUP_VALUES);
  for (const { columns, total_byte_size } of metadata.row_groups) {
    const values = columns.reduce((sum, { meta_data }) => sum + Number(meta_data?.num_values ?? 0), 0);
    if (values > mostValues || total_byte_size > mostBytes) {
      throw limitError(
        `${input.name} has a row group over the limit of ${formatCount(mostValues)} values or ${formatCount(mostBytes)} bytes. Save it with smaller row groups.`,
      );
    }
  }
  const { children } = parquetSchema(metadata);
  const elements = children.map(({ element }) => element);
  const columns = elements.map(({ name }) => name);
  const geo = findGeoColumn(metadata, elements);
  await markDurations(metadata);
  const types = elements.map(columnTypeOf);
  const converters = children.map((child) => claimColumn(child));
  if (geo) {
    const toCell = converters[geo.column];
    converters[geo.column] = (value) => geo.toGeometry(toCell(value));
  }

  /** Each column of one row group. Values stay in the library's pages, which take far less memory than rows. */
  async function readGroup(rowStart: number, rowEnd: number): Promise<Pages[]> {
    const values = columns.map(() => new Pages());
    await parquetRead({
      file,
      metadata,
      compressors: COMPRESSORS,
      rowStart,
      rowEnd,
      parsers: parsersFor(input.name),
      utf8: false,
      onChunk: ({ columnName, columnData }) => values[columns.indexOf(columnName)].add(columnData),
    }).catch((error) => Promise.reject(damaged(input.name, error)));
    return values;
  }

  let done = 0;
  async function* batches(): AsyncGenerator<ColumnPiece> {
    const step = rowsPerPiece(columns.length);
    for (const group of metadata.row_groups) {
      const count = Number(group.num_rows);
      checkMemory(input.name, { objects: count * columns.length * BYTES_PER_VALUE });
      const values = count > 0 ? await readGroup(done, done + count) : [];
      for (let start = 0; start < count; start += step) {
        const rows = Math.min(step, count - start);
        const firstLine = done + 1;
        done += rows;
        yield { columns: values.map((pages, column) => pages.take(rows, converters[column])), count: rows, firstLine };
      }
    }
  }

  return tableOfRows(input, batches(), {
    format: 'parquet',
    unit: 'row',
    hasHeader: true,
    columns,
    types,
    geometryColumn: geo?.column,
    crs: geo?.crs,
    progress: () => done / Math.max(1, Number(metadata.num_rows)),
  });
}
