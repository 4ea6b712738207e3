// Reads a file's rows into a Table.
import { type List, withRoom } from '../core/arrays.ts';
import { checkRows, InputError } from '../core/errors.ts';
import { checkMemory } from '../core/memory.ts';
import { takeName } from '../core/names.ts';
import type { PlaceColumns } from '../geo/places.ts';
import type { Cell } from '../table/cell.ts';
import { Cells, MOST_DENSE } from '../table/cells.ts';
import { Column, Kind } from '../table/column.ts';
import type { Geometry } from '../table/geometry.ts';
import { RowNumbers } from '../table/ids.ts';
import { type NumberStyle, PLAIN_STYLE } from '../table/numbers.ts';
import { INDEX_BYTES_PER_ROW, INDEXED_SHAPE_GROWTH, PlaceGeometry } from '../table/places.ts';
import { Table } from '../table/table.ts';
import type { FlatVectors } from '../vector/vectors.ts';
import { Dataset, type DatasetParts } from './dataset.ts';
import { type Extracted, readPoints } from './detect/extract.ts';
import { findField, lookUpField } from './detect/fields.ts';
import { findLayout } from './detect/find-layout.ts';
import { FooterFinder, subtotalOf, withFaults } from './detect/footer.ts';
import type { Layout } from './detect/layout.ts';
import { Skips } from './detect/skips.ts';
import type { ReadOptions } from './options.ts';
import { ScannedCells } from './read/csv/scanned-cells.ts';
import type { FileSource, Input } from './read/input.ts';
import { RunCells } from './read/json/run-cells.ts';
import { openTable } from './read/open.ts';
import { openPiece } from './read/pieces.ts';
import type { TableReader } from './read/reader.ts';

export interface DatasetOptions extends ReadOptions {
  /** Hold only these columns, and the ids, to save memory. */
  keep?: string[];
  /** With `keep`, false leaves out the ids too. */
  keepIds?: boolean;
  /** Without `keep`, false leaves out the cells that the points were read from. */
  keepCoordinates?: boolean;
  /** The most rows to read, the skipped ones included. */
  maxRows?: number;
}

const MOST_ROWS = 100_000_000;

function findId(file: TableReader, id?: string): Pick<DatasetParts, 'idField' | 'idSource'> {
  if (id !== undefined) return { idField: findField(file, id, 'id'), idSource: 'option' };
  const exact = file.columns.indexOf('id');
  const column = file.idColumn ?? (exact >= 0 ? exact : file.columns.findIndex((name) => /^\s*id\s*$/i.test(name)));
  if (column < 0) return { idSource: 'row' };
  return { idField: { name: file.columns[column], column, path: [] }, idSource: 'guessed' };
}

/** The columns that hold nothing but a row's point. */
export function coordinateColumns({ geometryColumn }: TableReader, { fields }: Layout): Set<number | undefined> {
  return new Set([geometryColumn, ...fields.filter(({ path }) => path.length === 0).map(({ column }) => column)]);
}

/** Says which columns to hold. A name not seen yet may turn up later in JSON, or be a slip that `labels` reports. */
function keptColumns(file: TableReader, layout: Layout, options: DatasetOptions): (column: number) => boolean {
  const { keep, keepIds = true, keepCoordinates = true, id } = options;
  const fields = keep?.map((name) => lookUpField(file, name));
  const idColumn = id === undefined || lookUpField(file, id, 'id') ? findId(file, id).idField?.column : undefined;
  if (fields === undefined || (fields.includes(undefined) && /json/.test(file.format))) {
    const coordinates = keepCoordinates ? new Set() : coordinateColumns(file, layout);
    return (column) => column === idColumn || !coordinates.has(column);
  }
  const kept = new Set([...fields.map((field) => field?.column), keepIds ? idColumn : undefined]);
  return (column) => kept.has(column);
}

/** Sets a column's rows from `first` on. A cell is decoded only if no equal one was seen lately. */
function loadScanned(column: Column, first: number, cells: ScannedCells, position: number, usable: Int32Array): void {
  const repeats = cells.repeats(position, usable);
  for (let i = 0; i < usable.length; i++) {
    const row = usable[i];
    if (repeats[i] >= 0) column.repeat(first + i, first + repeats[i]);
    else column.setText(first + i, position < cells.widths[row] ? cells.text(cells.firsts[row] + position) : undefined);
  }
}

/** Puts rows of a file into Cells. JSON may bring new columns with any row, and those that come late are sparse. */
class CellLoader {
  readonly cells = new Cells();
  readonly names: DatasetParts['names'] = [];
  private readonly dense: { position: number; column: Column }[] = [];
  private readonly isSparse: boolean[] = [];
  private readonly taken = new Set<string>();
  private denseWidth: number | undefined;

  constructor(
    private readonly file: TableReader,
    private readonly layout: Layout,
    private readonly isKept: (column: number) => boolean,
  ) {}

  /** Adds the usable rows of a piece, the first of them as row `first`. */
  add(list: List<Cell[]>, usable: Int32Array, first: number): void {
    if (usable.length === 0) return;
    this.nameNewColumns(list.at(usable[0]) as Cell[]);
    if (list instanceof ScannedCells) {
      for (const { position, column } of this.dense) loadScanned(column, first, list, position, usable);
      return;
    }
    if (list instanceof RunCells && this.isSparse.length === 0) {
      for (const { position, column } of this.dense)
        for (let i = 0; i < usable.length; i++) column.set(first + i, list.cell(usable[i], position));
      return;
    }
    const rows: Cell[][] = Array.isArray(list)
      ? list
      : Array.from({ length: list.length }, (_, row) => list.at(row) as Cell[]);
    const isText = this.file.format === 'csv';
    for (const { position, column } of this.dense) {
      if (isText) for (let i = 0; i < usable.length; i++) column.setText(first + i, rows[usable[i]][position]);
      else for (let i = 0; i < usable.length; i++) column.set(first + i, rows[usable[i]][position]);
    }
    for (let i = 0; this.isSparse.length > 0 && i < usable.length; i++) {
      const row = rows[usable[i]];
      // A wide row is mostly holes, which only its keys pass over.
      for (const key of Object.keys(row)) {
        const position = Number(key);
        const cell = this.isSparse[position] ? row[position] : undefined;
        if (cell !== undefined) this.cells.addSparse(first + i, this.names[position] as string, cell);
      }
    }
  }

  finish(idColumn: number | undefined): void {
    const { file, layout } = this;
    const notation = { delimiter: file.delimiter, decimalComma: layout.decimalComma };
    for (const { position, column } of this.dense)
      column.settle(notation, file.format === 'csv', position === idColumn);
  }

  private nameNewColumns(firstRow: Cell[]): void {
    const { file, names } = this;
    this.denseWidth ??= /json/.test(file.format) ? Math.min(MOST_DENSE, Object.keys(firstRow).length) : Infinity;
    const special = coordinateColumns(file, this.layout).add(file.idColumn);
    for (let position = names.length; position < file.columns.length; position++) {
      const name = takeName(file.columns[position], position, this.taken);
      names.push(this.isKept(position) ? name : undefined);
      if (!this.isKept(position)) continue;
      if (position >= this.denseWidth && !special.has(position)) this.isSparse[position] = true;
      else {
        const column = new Column();
        this.cells.addColumn(name, column);
        this.dense.push({ position, column });
      }
    }
  }
}

/** For a file that streams: by column, how it writes numbers if its first rows are all numbers. */
export function numberStylesOf(file: TableReader, layout: Layout): (NumberStyle | undefined)[] {
  if (file.format !== 'csv') return [];
  const loader = new CellLoader(file, layout, () => true);
  loader.add(file.sample.cells, readPoints(file.sample, layout).usable, 0);
  loader.finish(findId(file).idField?.column);
  return loader.cells.columns.map(({ kindSet, style }) =>
    kindSet & (Kind.NUMBER | Kind.SPELLED) ? (style ?? PLAIN_STYLE) : undefined,
  );
}

/** The geometry holds a shape, so its cell keeps only its type. */
function withoutShapes(cells: List<Cell[]>, { points, usable }: Extracted, file: TableReader, layout: Layout) {
  const column = file.geometryColumn;
  if (!('shapes' in points) || column === undefined || layout.fields[0].column !== column) return cells;
  const rows = Array.from({ length: cells.length }, (_, row) => cells.at(row) as Cell[]);
  for (const [at, { type }] of points.shapes ?? []) {
    // A copy, since the sample shares these rows.
    rows[usable[at]] = Object.assign(rows[usable[at]].slice(), { [column]: type });
  }
  return rows;
}

class PointLoader {
  readonly places = new PlaceGeometry();
  private data = new Float64Array(0);
  private length = 0;

  add({ points, heights }: Extracted): void {
    if ('lat' in points) {
      for (const [at, height] of heights ?? []) this.places.setHeight(this.places.size + at, height);
      this.places.append(points);
    } else {
      this.data = withRoom(this.data, this.length + points.data.length);
      this.data.set(points.data, this.length);
      this.length += points.data.length;
    }
  }

  async geometry(layout: Layout): Promise<Geometry> {
    if (layout.kind === 'places') return this.places;
    const { VectorGeometry } = await import('../table/vectors.ts');
    return new VectorGeometry(
      { data: this.data.subarray(0, this.length), dimensions: layout.dimensions },
      layout.metric,
    );
  }
}

/** Writes the line of each usable row of a piece, and its number among all the file's rows. */
function numberRows(
  from: ArrayLike<number>,
  usable: Int32Array,
  first: number,
  lines: Int32Array,
  numbers: Int32Array,
) {
  for (let at = 0; at < usable.length; at++) {
    lines[at] = from[usable[at]];
    numbers[at] = first + usable[at];
  }
}

/** Reads the rest of an open file, which the caller closes. */
export async function loadDataset(
  file: TableReader,
  options: DatasetOptions,
  layout = findLayout(file, options),
): Promise<Dataset> {
  const cells = new CellLoader(file, layout, keptColumns(file, layout, options));
  const points = new PointLoader();
  const skipped = new Skips(file, options);
  const footer = new FooterFinder();
  const members = new Column();
  let lines = new Int32Array(0);
  let numbers = new Int32Array(0);
  let total = 0;
  let size = 0;
  for await (const piece of file.pieces()) {
    const rows = openPiece(piece);
    checkRows(file.name, total + rows.cells.length, options.maxRows ?? MOST_ROWS);
    checkMemory(file.name, { arrays: size * INDEX_BYTES_PER_ROW + points.places.shapes.bytes * INDEXED_SHAPE_GROWTH });
    let extracted = readPoints(rows, layout);
    const footerRows = footer.next(subtotalOf(rows, extracted));
    if (footerRows.size > 0) extracted = readPoints(withFaults(rows, footerRows), layout);
    const { usable, faults } = extracted;
    for (const [row, cause] of faults) skipped.add(rows.lines[row], cause);
    cells.add(withoutShapes(rows.cells, extracted, file, layout), usable, size);
    points.add(extracted);
    lines = withRoom(lines, size + usable.length);
    numbers = withRoom(numbers, size + usable.length);
    numberRows(rows.lines, usable, total + 1, lines.subarray(size), numbers.subarray(size));
    if (rows.members) for (const [at, row] of usable.entries()) members.set(size + at, rows.members[row]);
    size += usable.length;
    total += rows.cells.length;
  }
  if (total === 0) throw new InputError(`${file.name} has no rows.`);
  skipped.check(total, layout);
  if (size === 0) {
    throw new InputError(`${file.name}: every row lacks its coordinates, taking ${layout.description}. Fill them in.`);
  }
  const id = findId(file, options.id);
  cells.finish(id.idField?.column);
  const table = new Table(size, new RowNumbers(numbers.subarray(0, size)), await points.geometry(layout), cells.cells);
  table.members = members;
  return new Dataset({ file, layout, table, names: cells.names, lines: lines.subarray(0, size), skipped, ...id });
}

/**
 * Reads a file of places or vectors in any supported format. `-` is standard input.
 *
 * @example
 * const places = await readDataset('places.xlsx');
 * const model = new KnnClassifier(GeoIndex.from(places.points), places.labels('zone'));
 * const zones = ShapeIndex.from((await readDataset('zones.zip')).geometries());
 */
export function readDataset(
  source: FileSource | Input,
  options?: DatasetOptions & { features?: undefined },
): Promise<{ points: PlaceColumns } & Dataset>;
export function readDataset(
  source: FileSource | Input,
  options: DatasetOptions & { features: string | string[] },
): Promise<{ points: FlatVectors } & Dataset>;
export function readDataset(source: FileSource | Input, options?: DatasetOptions): Promise<Dataset>;
export async function readDataset(source: FileSource | Input, options: DatasetOptions = {}): Promise<Dataset> {
  const file = await openTable(source, options);
  try {
    return await loadDataset(file, options);
  } finally {
    await file.close();
  }
}
