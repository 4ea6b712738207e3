// The whole work on one piece of a file: parse, search, vote, encode. The same code runs inline and in workers.
import { readPoints } from '../io/detect/extract.ts';
import { type Subtotal, subtotalOf } from '../io/detect/footer.ts';
import type { Layout } from '../io/detect/layout.ts';
import { openPiece } from '../io/read/csv/pieces.ts';
import { ScannedCells } from '../io/read/csv/scanned-cells.ts';
import { RunCells } from '../io/read/json/run-cells.ts';
import type { LazyRows, Piece } from '../io/read/reader.ts';
import { CsvEncoder } from '../io/write/csv.ts';
import { encoderFor } from '../io/write/encoder.ts';
import { type CellWriter, type Chunk, cellText, hasGeometry, type OutputSpec } from '../io/write/format.ts';
import { NO_LABEL } from '../learn/ballot.ts';
import type { Cell } from '../table/cell.ts';
import type { Points } from '../table/geometry.ts';
import { fillerFor, type JobAnswers, type JobQuestion } from './answers.ts';
import type { PlaceSearch } from './places.ts';

/** Plain data, which can be posted to a worker. */
export interface JobPlan {
  question: JobQuestion;
  /** The input's columns, then the added ones, of which the last is the note. */
  spec: OutputSpec;
  inputColumns: number;
  /** Whether the input has no null of its own, so that an empty cell stands for one. */
  isText?: boolean;
}

export interface PieceResult {
  chunk: Chunk;
  rows: number;
  /** The rows that could not be used, in order. */
  faults: [line: number, cause: string][];
  /** How many rows had no place in range, how many a tied vote, and how many too little confidence. */
  outOfRange: number;
  ties: number;
  abstained: number;
  /** How many rows had a place in range, but lay on none. */
  apart: number;
  /** Given for a piece of a file. */
  subtotal?: Subtotal;
  /** The piece itself, if its last rows may be a footer. */
  piece?: Piece;
}

export interface RowPoints {
  points: Points;
  /** Each point's position among the rows. */
  usable: Int32Array;
  /** Why each of the other rows has no point. */
  faults: Map<number, string>;
}

const OUT_OF_RANGE = 'no place within the maximum distance';
/** A join reads the same places again and again, so the cells of the first that it meets are kept. */
const MOST_CELLS_KEPT = 500_000;

/** Puts cells into a row, for the encoders that take a row whole. */
class RowFiller implements CellWriter {
  next = 0;

  constructor(private readonly row: Cell[]) {}

  nextCell(cell: Cell): void {
    this.row[this.next++] = cell;
  }

  nextNumber(number: number): void {
    this.nextCell(number);
  }

  cellsByKey(read: (key: number) => readonly Cell[]): (key: number) => void {
    const kept = new Map<number, Cell[]>();
    return (key) => {
      let cells = kept.get(key);
      if (!cells) {
        cells = read(key).slice();
        if (kept.size * cells.length < MOST_CELLS_KEPT) kept.set(key, cells);
      }
      for (const cell of cells) this.nextCell(cell);
    };
  }
}

/** Returns what answers and encodes one batch of rows after another. */
export function rowWorker(places: PlaceSearch, { question, spec, inputColumns, isText }: JobPlan) {
  const encoder = encoderFor(spec);
  const row: Cell[] = spec.columns.map(() => null);
  const note = row.length - 1;
  const csv = encoder instanceof CsvEncoder ? encoder : undefined;
  const filler = new RowFiller(row);
  const fill = fillerFor(question, csv ?? filler, places.round, places.table);
  const mostRows = question.kind === 'nearest' ? Infinity : 1;

  // Where zones cover little of the map, most rows end this way.
  const writeOutOfRange = csv?.cellsByKey(() => [...new Array(note - inputColumns).fill(null), OUT_OF_RANGE]);

  function takeInput(cells: Cell[]): void {
    for (let column = 0; column < inputColumns; column++) row[column] = isText ? cells[column] || null : cells[column];
  }

  function writeUnusable(why: string, cells: Cell[]): void {
    takeInput(cells);
    // Cells past the header have no column to go in, and would push ours out of theirs.
    const extra = cells.slice(inputColumns).map(cellText);
    row.fill(null, inputColumns);
    if (extra.length === 0) row[note] = why;
    else if (cells.findIndex((cell) => cell !== undefined) === inputColumns) row[note] = `${why}; it reads: ${extra}`;
    else row[note] = `${why}; extra cells: ${JSON.stringify(extra)}`;
    encoder.row(row);
    row[note] = null;
  }

  function encode({ cells, lines }: LazyRows, { points, usable, faults }: RowPoints, answers: JobAnswers): PieceResult {
    const { counts, nearest, votes } = answers;
    const onMap = hasGeometry(spec.format) && 'lat' in points ? points : undefined;
    const scanned = csv && cells instanceof ScannedCells ? cells : undefined;
    const run = csv && cells instanceof RunCells ? cells : undefined;
    const unusable: PieceResult['faults'] = [];
    let outOfRange = 0;
    let ties = 0;
    let abstained = 0;
    let apart = 0;
    let query = 0;
    for (let position = 0; position < cells.length; position++) {
      if (query === usable.length || usable[query] !== position) {
        const cause = faults.get(position) as string;
        unusable.push([lines[position], cause]);
        writeUnusable(cause, cells.at(position) as Cell[]);
        continue;
      }
      const lat = onMap?.lat[query];
      const lon = onMap?.lon[query];
      const shape = onMap?.shapes?.get(query);
      if (counts[query] > 0 && nearest[query] > 0) apart++;
      if (votes && counts[query] > 0) {
        if (votes.winners[query] === NO_LABEL) abstained++;
        else ties += votes.ties[query];
      }
      if (!scanned && !run) takeInput(cells.at(position) as Cell[]);
      const found = counts[query];
      if (found === 0) outOfRange++;
      for (let rank = 0, ranks = Math.min(found || 1, mostRows); rank < ranks; rank++) {
        if (scanned) csv?.startScannedRow(scanned, position, inputColumns);
        else if (run) csv?.startRunRow(run, position, inputColumns);
        else csv?.startRow(row, inputColumns);
        filler.next = inputColumns;
        if (found > 0) fill(answers, query, rank);
        else if (writeOutOfRange) writeOutOfRange(0);
        else row.fill(null, inputColumns)[note] = OUT_OF_RANGE;
        if (csv) csv.endRow();
        else encoder.row(row, lat, lon, shape);
      }
      query++;
    }
    return { chunk: encoder.take(), rows: cells.length, faults: unusable, outOfRange, ties, abstained, apart };
  }

  return async (rows: LazyRows, queries: RowPoints) =>
    encode(rows, queries, await places.answer(queries.points, queries.usable.length));
}

export function pieceWorker(
  places: PlaceSearch,
  plan: JobPlan,
  layout: Layout,
): (piece: Piece) => Promise<PieceResult> {
  const work = rowWorker(places, plan);
  return async (piece) => {
    const rows = openPiece(piece);
    const extracted = readPoints(rows, layout);
    const subtotal = subtotalOf(rows, extracted);
    return { ...(await work(rows, extracted)), subtotal, piece: subtotal.captioned.length > 0 ? piece : undefined };
  };
}
