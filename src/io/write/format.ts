import type { GeoJsonGeometry } from '../../shape/geometry.ts';
import { type Cell, type ColumnType, textOf } from '../../table/cell.ts';
import type { NumberStyle } from '../../table/numbers.ts';

export const OUTPUT_FORMATS = ['table', 'csv', 'tsv', 'json', 'ndjson', 'geojson', 'parquet', 'xlsx'] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

/** What an output looks like, as plain data that can be posted to a worker. */
export interface OutputSpec {
  format: OutputFormat;
  columns: string[];
  /** CSV, TSV and xlsx: what to write above the first columns in place of their names. */
  headings?: string[];
  /** CSV and TSV: change nothing for the sake of spreadsheets. */
  raw?: boolean;
  /** JSON: set for the columns whose text is written as the numbers that it spells. */
  numberStyles?: (NumberStyle | undefined)[];
  /** Parquet and xlsx: what each column is meant to hold. One with no entry goes by its cells, and its text stays text. */
  types?: (ColumnType | undefined)[];
  /** Parquet: there is a geometry column even if no row has a place. */
  hasPlaces?: boolean;
  /** The columns that become a Feature's own id and geometry. Parquet takes the geometry too. */
  idColumn?: number;
  geometryColumn?: number;
}

/** Encoded rows. Chunks are made in any thread, and a `Writer` joins them. */
export interface Chunk {
  bytes: Uint8Array<ArrayBuffer>;
  /** How many cells were kept from running as formulas. */
  guarded: number;
}

/** Takes the cells of a row one after another. */
export interface CellWriter {
  nextCell(cell: Cell): void;
  nextNumber(number: number): void;
  /** Returns what adds the cells that `read` gives for a key, which must always be the same. */
  cellsByKey(read: (key: number) => readonly Cell[]): (key: number) => void;
}

export interface Encoder {
  /** What goes before the first chunk. */
  head(): Chunk;
  /** Adds a row, with a cell for each column. GeoJSON and Parquet put it at `shape`, or at `lat` and `lon`, unless it has a geometry already. */
  row(cells: readonly Cell[], lat?: number, lon?: number, shape?: GeoJsonGeometry): void;
  /** The rows added since the last call. */
  take(): Chunk;
  /** What goes between two chunks, and after the last. */
  readonly between: string;
  readonly tail: string;
}

/** A cell as one field of text. Nested values are JSON. */
export const cellText = (cell: Cell) => textOf(cell) ?? '';

/** The first of '', '_2', '_3', … that keeps all these names apart from those taken. */
export function freeSuffix(names: readonly string[], taken: ReadonlySet<string>): string {
  for (let copy = 1; ; copy++) {
    const suffix = copy === 1 ? '' : `_${copy}`;
    if (names.every((name) => !taken.has(name + suffix))) return suffix;
  }
}

/** A header may repeat a name, but an object or a schema would lose a cell by it. */
export function distinctNames(columns: string[], isCounted = (_column: number) => true): string[] {
  const taken = new Set(columns);
  const seen = new Set<string>();
  return columns.map((name, column) => {
    if (!isCounted(column)) return name;
    const distinct = seen.has(name) ? name + freeSuffix([name], taken) : name;
    seen.add(distinct);
    taken.add(distinct);
    return distinct;
  });
}

/** Whether the format is binary, with a type for each column. */
export const isTyped = (format: OutputFormat) => format === 'parquet' || format === 'xlsx';

/** Whether `Encoder.row` has a use for a row's place. */
export const hasGeometry = (format: OutputFormat) => format === 'geojson' || format === 'parquet';

/** Whether the output is made safe and legible for a spreadsheet. */
export const isForSpreadsheets = ({ format, raw }: Pick<OutputSpec, 'format' | 'raw'>) =>
  (format === 'csv' || format === 'tsv') && !raw;
