// Answers a question for every row of a table, in order and in bounded memory.
import { setImmediate } from 'node:timers/promises';
import { FooterFinder, withFaults } from '../io/detect/footer.ts';
import type { Layout } from '../io/detect/layout.ts';
import { parsePiece } from '../io/read/csv/pieces.ts';
import type { Piece, TableReader } from '../io/read/reader.ts';
import { freeSuffix, type OutputSpec } from '../io/write/format.ts';
import type { Writer } from '../io/write/writer.ts';
import { ADDED_TYPES, addedColumns, type JobQuestion } from './answers.ts';
import type { PlaceSearch } from './places.ts';
import { PIECES_PER_WORKER, WorkerPool } from './pool.ts';
import { type JobThread, usualThreads } from './threads.ts';
import type { PieceResult } from './work.ts';

export interface Job {
  places: PlaceSearch;
  question: JobQuestion;
  /** Opened with `allColumns`. */
  queries: TableReader;
  layout: Layout;
  /** For the spec that `outputSpec` gives. The caller ends it. */
  writer: Writer;
  /** The most threads to work in, this one included. */
  threads?: number;
  /** Workers that were started ahead of the job. It stops them. */
  started?: JobThread[];
  /** Told of each row that can't be used, in order. It may throw to end the job. */
  onFault?(line: number, cause: string): void;
  onProgress?(rows: number): void;
}

export interface JobCounts {
  rows: number;
  outOfRange: number;
  ties: number;
  abstained: number;
  apart: number;
  workers: number;
}

/** The size of a piece until the job is known to be large. */
const PIECE_BYTES = 256 * 1024;
const SMALL_PIECE_BYTES = 64 * 1024;
/** A piece of a large job is at most this share of what came before it. */
const GROWTH = 1 / 6;
/** The search is faster the more queries it has at once, so a large job takes text in pieces up to this size. */
const LARGE_PIECE_BYTES = 1024 * 1024;
/** With more than two threads, pieces are smaller, so that the job's memory stays as low. */
const BYTES_FOR_ALL_THREADS = 2 * LARGE_PIECE_BYTES;
/** A record of JSON is several times as long as a delimited row, so its pieces are this many times larger. */
const JSON_PIECE_SCALE = 2;
const ROWS_PER_PIECE = 50_000;
/** A worker takes as long to start as several pieces take to do, so a job that ends within these goes without. */
const PIECES_ALONE = 8;
/** Copying this many places for the workers takes as long as one more piece. */
const PLACES_PER_PIECE = 100_000;
/** How far this thread may run ahead of a worker that is slow, or still starting. */
const PIECES_AHEAD = 12;
/** A join writes k rows for each that it reads, so its pieces are cut down to this many pairs. */
const PAIRS_PER_PIECE = 10_000;

/** The input's columns and the added ones. Those take a suffix if the input has their names, as an earlier output has. */
export function outputSpec(
  question: JobQuestion,
  {
    columns,
    headings,
    idColumn,
    geometryColumn,
    types: inputTypes,
  }: Pick<TableReader, 'types' | 'columns' | 'headings' | 'idColumn' | 'geometryColumn'>,
  inputStyles: OutputSpec['numberStyles'] = [],
): Omit<OutputSpec, 'format'> & { suffix: string } {
  const added = addedColumns(question);
  const suffix = freeSuffix(added, new Set(columns));
  const numberStyles = [...inputStyles];
  const types = [...columns.map((_, at) => inputTypes?.[at]), ...added.map((name) => ADDED_TYPES[name])];
  // A join's cells of the place follow the rank, the id and the distance.
  for (const [at, { style, type }] of question.placeColumns?.entries() ?? []) {
    numberStyles[columns.length + 3 + at] = style;
    types[columns.length + 3 + at] = type;
  }
  return {
    numberStyles,
    types,
    columns: [...columns, ...added.map((name) => name + suffix)],
    headings,
    idColumn,
    geometryColumn,
    suffix,
  };
}

async function* cutDown(pieces: AsyncIterable<Piece>, size: number): AsyncIterable<Piece> {
  for await (const piece of pieces) {
    // Delimited text comes in the size that was asked for.
    if ('syntax' in piece) {
      yield piece;
      continue;
    }
    const { cells, lines, faults = [] } = parsePiece(piece);
    for (let from = 0; from < cells.length; from += size) {
      const to = from + size;
      const own = [...faults].filter(([at]) => at >= from && at < to).map(([at, why]) => [at - from, why] as const);
      yield { rows: { cells: cells.slice(from, to), lines: lines.slice(from, to), faults: new Map(own) } };
    }
  }
}

/**
 * Pieces start small, because V8 compiles short calls sooner and at less cost than long loops. They shrink again toward
 * the end of the file, so that the threads finish together.
 */
function nextPieceBytes(bytesRead: number, progress: number | undefined, threads: number): number {
  const left = progress ? bytesRead / progress - bytesRead : Infinity;
  const share = Math.min(BYTES_FOR_ALL_THREADS, left / PIECES_PER_WORKER) / threads;
  return Math.max(SMALL_PIECE_BYTES, Math.min(LARGE_PIECE_BYTES, GROWTH * bytesRead, share));
}

export async function runJob(job: Job): Promise<JobCounts> {
  const { places, question, queries, writer, threads = usualThreads(), started = [] } = job;
  const { table } = places;
  const pool = new WorkerPool(
    places,
    { question, spec: writer.spec, inputColumns: queries.columns.length, isText: queries.format === 'csv' },
    job.layout,
    started,
  );
  const pairs = question.kind === 'nearest' ? Math.min(question.k, table?.size ?? 1) : 1;
  const size = {
    bytes: PIECE_BYTES,
    rows: question.kind === 'nearest' ? Math.ceil(PAIRS_PER_PIECE / pairs) : ROWS_PER_PIECE,
  };
  const pieces = pairs > 1 ? cutDown(queries.pieces(size), size.rows) : queries.pieces(size);
  const counts: JobCounts = { rows: 0, outOfRange: 0, ties: 0, abstained: 0, apart: 0, workers: 0 };

  // Only the sums of all the pieces before it show that a piece ends in a footer. It is then done again.
  const footer = new FooterFinder();
  async function withoutFooter(outcome: PieceResult): Promise<PieceResult> {
    const faults = outcome.subtotal && footer.next(outcome.subtotal);
    return faults?.size ? pool.run({ rows: withFaults(parsePiece(outcome.piece as Piece), faults) }) : outcome;
  }

  async function deliver({ chunk, rows, faults, outOfRange, ties, abstained, apart }: PieceResult): Promise<void> {
    for (const [line, cause] of faults) job.onFault?.(line, cause);
    counts.rows += rows;
    counts.outOfRange += outOfRange;
    counts.ties += ties;
    counts.abstained += abstained;
    counts.apart += apart;
    await writer.write(chunk);
    job.onProgress?.(counts.rows);
  }

  // Each delivery waits for the one before, which keeps the order. Reading waits once too many are under way.
  const deliveries: Promise<void>[] = [];
  let last = Promise.resolve();
  let count = 0;
  const alone = PIECES_ALONE + Math.floor((table?.size ?? 0) / PLACES_PER_PIECE);
  let isLarge = started.length > 0 && alone < 2 * PIECES_ALONE;
  if (isLarge) size.bytes = SMALL_PIECE_BYTES;
  let bytesRead = 0;
  try {
    for await (const piece of pieces) {
      const progress = queries.progress();
      isLarge ||= ++count > alone || (count > 1 && (progress ?? 1) < 1 / alone);
      if (table && isLarge && counts.workers < threads - 1) {
        counts.workers = threads - 1;
        pool.start(counts.workers, table);
      }
      if ('syntax' in piece) bytesRead += piece.bytes.length;
      if ('json' in piece) bytesRead += piece.json.length / JSON_PIECE_SCALE;
      if (isLarge) size.bytes = nextPieceBytes(bytesRead, progress, threads) * ('json' in piece ? JSON_PIECE_SCALE : 1);
      last = Promise.all([pool.run(piece), last])
        .then(([outcome]) => withoutFooter(outcome))
        .then(deliver);
      // A failure is thrown later, where this delivery is awaited.
      last.catch(() => {});
      deliveries.push(last);
      if (deliveries.length > (counts.workers && PIECES_PER_WORKER * counts.workers + PIECES_AHEAD))
        await deliveries.shift();
      // Lets workers' answers and signals in, even when the input is already in memory.
      await setImmediate();
    }
    await last;
    return counts;
  } finally {
    await pool.stop();
    await last.catch(() => {});
  }
}
