import type { List } from '../../core/arrays.ts';
import type { Wording } from '../../core/message.ts';
import type { Cell, ColumnType } from '../../table/cell.ts';
import type { Properties } from '../../table/item.ts';
import type { ReadOptions } from '../options.ts';
import type { ColumnPiece } from './columns.ts';
import type { RunPiece } from './json/runs.ts';

export interface RowBatch {
  cells: Cell[][];
  /** Each row's line in the file, or its number in the table's `unit`. */
  lines: number[];
  /** Why a row could not be parsed whole, by its position in `cells`. Its cells hold what there was. */
  faults?: Map<number, string>;
  /** The foreign members of Features, by position. */
  members?: Properties[];
}

/** A batch whose rows may be decoded only when they are asked for. */
export interface LazyRows extends Omit<RowBatch, 'cells' | 'lines'> {
  cells: List<Cell[]>;
  lines: ArrayLike<number>;
}

/** How much a piece should hold, roughly. */
export interface PieceSize {
  bytes: number;
  rows: number;
}

export interface PieceSyntax {
  delimiter: string;
  columnCount: number;
  /** The most cells a row may have when those past `columnCount` are empty. Any number, if not given. */
  paddedCount?: number;
}

export interface TextPiece {
  bytes: Uint8Array;
  firstLine: number;
  syntax: PieceSyntax;
}

/**
 * Whole rows, as plain data that is cheap to post: parsed already, or text that `parsePiece` reads in any thread. The
 * reader keeps no hold on the memory of that text, so it can be moved to another thread.
 */
export type Piece = { rows: RowBatch } | TextPiece | RunPiece | ColumnPiece;

export interface TableOptions
  extends Pick<
    ReadOptions,
    | 'encoding'
    | 'delimiter'
    | 'sheet'
    | 'header'
    | 'maxBytes'
    | 'crs'
    | 'latColumn'
    | 'lonColumn'
    | 'pointColumn'
    | 'features'
  > {
  /** @internal */
  wording?: Wording;
  /** @internal Is told the values that `sheet` can take, and then perhaps again with the one that is read. */
  onSheets?: (names: string[], chosen?: string) => void;
  /** Makes `columns` complete up front, which costs the JSON formats a first pass. */
  allColumns?: boolean;
}

type GisFormat = 'topojson' | 'shapefile' | 'geopackage' | 'flatgeobuf' | 'kml' | 'gpx';

/** An open file of any format, as rows of cells. */
export interface TableReader {
  /** As the user named it, for messages. */
  name: string;
  format: 'csv' | 'json' | 'ndjson' | 'geojson' | 'xlsx' | 'parquet' | GisFormat;
  encoding?: string;
  delimiter?: string;
  gzipped: boolean;
  unit: 'line' | 'row' | 'feature' | 'record';
  hasHeader: boolean;
  /** Distinct names: a column that has none goes by its number. JSON formats may append more while they are read. */
  columns: string[];
  /** The header as the file spells it, where it may leave a name blank or repeat one. */
  headings?: string[];
  /** By column, as far as the file declares them. */
  types?: (ColumnType | undefined)[];
  /** The column of Feature ids. */
  idColumn?: number;
  /** The column of GeoJSON geometry objects. */
  geometryColumn?: number;
  /** As the file declares it. */
  crs?: string;
  /** @internal Whether the cells of `geometryColumn` are converted already. */
  isInWgs84?: boolean;
  /** What the user should be told: title rows skipped, the sheet taken, an encoding guessed. */
  notes: string[];
  /** @internal How notes and the causes of skipped rows name options. */
  wording?: Wording;
  /** The first thousand rows or so, and fewer of large shapes. `pieces` yields them again. */
  sample: RowBatch;
  /** Every data row, once and in order, about 256 kB at a time. Text heeds `size`, which may change meanwhile. */
  pieces(size?: PieceSize): AsyncIterable<Piece>;
  /** From 0 to 1, when the size is known. */
  progress(): number | undefined;
  close(): Promise<void>;
}
