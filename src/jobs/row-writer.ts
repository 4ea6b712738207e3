// Encodes the rows of a piece with their answers, in parts of a bounded size.
import { ScannedCells } from '../io/read/csv/scanned-cells.ts';
import { RunCells } from '../io/read/json/run-cells.ts';
import type { LazyRows } from '../io/read/reader.ts';
import { CsvEncoder } from '../io/write/csv.ts';
import { encoderFor } from '../io/write/encoder.ts';
import {
  type CellWriter,
  type Chunk,
  cellText,
  type Encoder,
  hasGeometry,
  type OutputSpec,
} from '../io/write/format.ts';
import { NO_LABEL } from '../learn/ballot.ts';
import type { Cell } from '../table/cell.ts';
import type { Points } from '../table/geometry.ts';
import { type Filler, fillerFor, type JobAnswers, noAnswerNote, widthOf } from './answers.ts';
import type { PlaceSearch } from './places.ts';
import type { JobQuestion } from './question.ts';

export interface RowPlan {
  question: JobQuestion;
  /** The input's columns, then the added ones, of which the last is the note. */
  spec: OutputSpec;
  inputColumns: number;
  /** Whether the input has no null of its own, so that an empty cell stands for one. */
  isText?: boolean;
}

/** Of the input's rows. */
export const noCounts = () => ({
  rows: 0,
  /** With no answer. */
  outOfRange: 0,
  /** With a tied vote, and with too little confidence. */
  ties: 0,
  abstained: 0,
  /** With a place in range, but on none. */
  apart: 0,
  /** With more places in range than `k`. */
  cut: 0,
});
export type RowCounts = ReturnType<typeof noCounts>;

/** Some of the output of a piece. */
export interface Part {
  chunk: Chunk;
  counts: RowCounts;
  /** The rows that could not be used, in order. */
  faults: [line: number, cause: string][];
}

export interface RowPoints {
  points: Points;
  /** Each point's position among the rows. */
  usable: Int32Array;
  /** Why each of the other rows has no point. */
  faults: Map<number, string>;
  /** By position, why a row that has a point gets no answer. */
  refused?: Map<number, string>;
  /** For a join of the places with themselves. */
  idOf?(query: number): Cell;
}

const PART_BYTES = 4 * 2 ** 20;
/** The size of the first part, before the length of a row is known. */
const FIRST_PART_CELLS = 100_000;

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
    return (key) => {
      for (const cell of read(key)) this.nextCell(cell);
    };
  }
}

export class RowWriter {
  private readonly encoder: Encoder;
  private readonly csv: CsvEncoder | undefined;
  private readonly row: Cell[];
  private readonly filler: RowFiller;
  private readonly fill: Filler;
  /** Where zones cover little of the map, most rows end this way. */
  private readonly fillNoAnswer: (key: 0) => void;
  private readonly width: number;

  /** What is written next: a row of the piece, its query, and which of a join's pairs. */
  private position = 0;
  private query = 0;
  private rank = 0;

  private counts = noCounts();
  private faults: Part['faults'] = [];
  /** Of the output, in this part. */
  private rowsWritten = 0;
  private rowsPerPart: number;

  constructor(
    places: PlaceSearch,
    private readonly plan: RowPlan,
  ) {
    const { question, spec, inputColumns } = plan;
    this.encoder = encoderFor(spec);
    this.csv = this.encoder instanceof CsvEncoder ? this.encoder : undefined;
    this.row = spec.columns.map(() => null);
    this.filler = new RowFiller(this.row);
    const output: CellWriter = this.csv ?? this.filler;
    this.fill = fillerFor(question, output, places);
    const hasId = question.kind === 'nearest' && question.self;
    const noAnswer = [
      ...new Array(this.row.length - inputColumns - (hasId ? 2 : 1)).fill(null),
      noAnswerNote(question),
    ];
    this.fillNoAnswer = output.cellsByKey(() => noAnswer);
    this.width = widthOf(question);
    this.rowsPerPart = Math.ceil(FIRST_PART_CELLS / this.row.length);
  }

  startPiece(): void {
    this.position = this.query = this.rank = 0;
  }

  /**
   * Goes on with the rows as far as query `end`, given the answers from query `first` on. Returns false if it stopped
   * early, for a part that is full.
   */
  write({ cells, lines }: LazyRows, queries: RowPoints, answers: JobAnswers, first: number, end: number): boolean {
    const { points, usable, faults, refused, idOf } = queries;
    const { csv, encoder, row, filler, fill, fillNoAnswer, rowsPerPart } = this;
    const { question, spec, inputColumns } = this.plan;
    const onMap = hasGeometry(spec.format) && 'lat' in points ? points : undefined;
    const scanned = csv && cells instanceof ScannedCells ? cells : undefined;
    const run = csv && cells instanceof RunCells ? cells : undefined;
    const isJoin = question.kind === 'nearest';
    const stop = end < usable.length ? usable[end] : cells.length;
    let { position, query, rank, rowsWritten } = this;
    for (; position < stop && rowsWritten < rowsPerPart; position++) {
      const isUsable = query < usable.length && usable[query] === position;
      const cause = isUsable ? refused?.get(position) : faults.get(position);
      if (cause !== undefined) {
        this.faults.push([lines[position], cause]);
        this.writeUnusable(cause, cells.at(position) as Cell[]);
        rowsWritten++;
        if (isUsable) query++;
        continue;
      }
      const lat = onMap?.lat[query];
      const lon = onMap?.lon[query];
      const shape = onMap?.shapes?.get(query);
      if (!scanned && !run) this.takeInput(cells.at(position) as Cell[]);
      const hasAnswer = rank > 0 || this.count(answers, query - first);
      const ranks = isJoin && hasAnswer ? answers.counts[query - first] : 1;
      for (; rank < ranks && rowsWritten < rowsPerPart; rank++, rowsWritten++) {
        if (scanned) csv?.startScannedRow(scanned, position, inputColumns);
        else if (run) csv?.startRunRow(run, position, inputColumns);
        else csv?.startRow(row, inputColumns);
        filler.next = inputColumns;
        if (idOf) (csv ?? filler).nextCell(idOf(query));
        if (hasAnswer) fill(answers, query - first, rank);
        else fillNoAnswer(0);
        if (csv) csv.endRow();
        else encoder.row(row, lat, lon, shape);
      }
      if (rank < ranks) break;
      rank = 0;
      query++;
    }
    this.counts.rows += position - this.position;
    Object.assign(this, { position, query, rank, rowsWritten });
    return position === stop;
  }

  /** What has been written since the last call. */
  take(): Part {
    const part = { chunk: this.encoder.take(), counts: this.counts, faults: this.faults };
    const { length } = part.chunk.bytes;
    if (length > 0) this.rowsPerPart = Math.ceil((PART_BYTES * this.rowsWritten) / length);
    this.counts = noCounts();
    this.faults = [];
    this.rowsWritten = 0;
    return part;
  }

  /** Adds a query to the counts, and says whether it has an answer. */
  private count({ counts: found, nearest, more, votes, summaries }: JobAnswers, query: number): boolean {
    const { counts, width } = this;
    let distance = Infinity;
    let isTied = 0;
    let isUnsure = 0;
    let isCut = 0;
    let hasAnswer = summaries !== undefined;
    for (let answer = query * width, end = answer + width; answer < end; answer++) {
      if (found[answer] === 0) continue;
      hasAnswer = true;
      if (nearest[answer] < distance) distance = nearest[answer];
      if (more) isCut |= more[answer];
      if (votes === undefined) continue;
      if (votes.winners[answer] === NO_LABEL) isUnsure = 1;
      else isTied |= votes.ties[answer];
    }
    if (!hasAnswer) counts.outOfRange++;
    else if (distance > 0) counts.apart++;
    counts.ties += isTied;
    counts.abstained += isUnsure;
    counts.cut += isCut;
    return hasAnswer;
  }

  private takeInput(cells: Cell[]): void {
    const { row } = this;
    const { inputColumns, isText } = this.plan;
    for (let column = 0; column < inputColumns; column++) row[column] = isText ? cells[column] || null : cells[column];
  }

  private writeUnusable(why: string, cells: Cell[]): void {
    const { row } = this;
    const { inputColumns } = this.plan;
    const note = row.length - 1;
    this.takeInput(cells);
    // Cells past the header have no column to go in, and would push ours out of theirs.
    const extra = cells.slice(inputColumns).map(cellText);
    row.fill(null, inputColumns);
    if (extra.length === 0) row[note] = why;
    else if (cells.findIndex((cell) => cell !== undefined) === inputColumns) row[note] = `${why}; it reads: ${extra}`;
    else row[note] = `${why}; extra cells: ${JSON.stringify(extra)}`;
    this.encoder.row(row);
  }
}
