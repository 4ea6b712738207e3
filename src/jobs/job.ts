// Answers a question for every row of a table, in order and in bounded memory.
import { setImmediate } from 'node:timers/promises';
import { readPoints } from '../io/detect/extract.ts';
import { FooterFinder, withFaults } from '../io/detect/footer.ts';
import type { Layout } from '../io/detect/layout.ts';
import { openPiece } from '../io/read/pieces.ts';
import type { TableReader } from '../io/read/reader.ts';
import type { Writer } from '../io/write/writer.ts';
import type { PlaceSearch } from './places.ts';
import { PIECES_PER_WORKER, WorkerPool } from './pool.ts';
import type { JobQuestion } from './question.ts';
import { noCounts, type Part, type RowCounts } from './row-writer.ts';
import { type JobThread, usualThreads } from './threads.ts';
import { type JobPlan, type PieceResult, rowWorker } from './work.ts';

export interface Job extends Pick<JobPlan, 'queryFields' | 'ownRows'> {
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

export type JobCounts = RowCounts & { workers: number };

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
/** A row that is read may bring many pairs or cells. Pieces are then cut to so many at first, and later to so much output. */
const FIRST_ANSWERS = 10_000;
const OUTPUT_BYTES = 2 * 2 ** 20;
/** What a range is taken to hold, before any has been searched. */
const USUAL_FOUND = 100;

/** Roughly how many pairs, or results, a query gives. Undefined where it is one small result. */
function answersPerQuery({ kind, k, groups, shareLabels }: JobQuestion, places: number): number | undefined {
  if (kind === 'nearest')
    return k === Infinity ? USUAL_FOUND : Math.max(1, Math.min(k * (groups?.length ?? 1), places));
  return (groups ?? shareLabels) && (groups?.length ?? 1) * (shareLabels?.length ?? 1);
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

/** Delivers the parts of one piece, each after the one before it, and all after `start`. */
function inOrder(start: Promise<void>, deliver: (part: Part) => Promise<void>) {
  let written = start;
  function send(part: Part): Promise<void> {
    written = written.then(() => deliver(part));
    // A failure is thrown later, where this part or a later one is awaited.
    written.catch(() => {});
    return written;
  }
  return { send, written: () => written };
}

export async function runJob(job: Job): Promise<JobCounts> {
  const {
    places,
    question,
    queries,
    layout,
    writer,
    queryFields,
    ownRows,
    threads = usualThreads(),
    started = [],
  } = job;
  const { table } = places;
  const isText = queries.format === 'csv';
  const plan = { question, spec: writer.spec, inputColumns: queries.columns.length, isText, queryFields, ownRows };
  const pool = new WorkerPool(places, plan, layout, started);
  const answers = answersPerQuery(question, table?.size ?? 1);
  const size = { bytes: PIECE_BYTES, rows: answers ? Math.ceil(FIRST_ANSWERS / answers) : ROWS_PER_PIECE };
  const counts: JobCounts = { ...noCounts(), workers: 0 };
  let bytesWritten = 0;

  async function deliver(part: Part): Promise<void> {
    for (const [line, cause] of part.faults) job.onFault?.(line, cause);
    for (const name of Object.keys(part.counts) as (keyof RowCounts)[]) counts[name] += part.counts[name];
    bytesWritten += part.chunk.bytes.length;
    if (answers)
      size.rows = Math.min(ROWS_PER_PIECE, Math.ceil((OUTPUT_BYTES * (counts.rows + 1)) / (bytesWritten + 1)));
    await writer.write(part.chunk);
    job.onProgress?.(counts.rows);
  }

  // Only the sums of all the pieces before it show that a piece ends in a footer, so such a piece waits for its turn.
  const footer = new FooterFinder();
  let workInTurn: ReturnType<typeof rowWorker> | undefined;
  async function conclude(result: PieceResult): Promise<void> {
    const faults = footer.next(result.subtotal);
    if ('last' in result) return deliver(result.last);
    const rows = withFaults(openPiece(result.piece), faults);
    workInTurn ??= rowWorker(places, plan);
    const parts = inOrder(Promise.resolve(), deliver);
    await parts.send(await workInTurn(rows, readPoints(rows, layout), parts.send));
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
    for await (const piece of queries.pieces(size)) {
      const progress = queries.progress();
      isLarge ||= ++count > alone || (count > 1 && (progress ?? 1) < 1 / alone);
      if (table && isLarge && counts.workers < threads - 1) {
        counts.workers = threads - 1;
        pool.start(counts.workers, table);
      }
      if ('syntax' in piece) bytesRead += piece.bytes.length;
      if ('json' in piece) bytesRead += piece.json.length / JSON_PIECE_SCALE;
      if (isLarge) size.bytes = nextPieceBytes(bytesRead, progress, threads) * ('json' in piece ? JSON_PIECE_SCALE : 1);
      const parts = inOrder(last, deliver);
      const { result } = await pool.run(piece, parts.send);
      last = Promise.all([result, last]).then(([outcome]) => parts.written().then(() => conclude(outcome)));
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
