// The worker threads of a job. They can be started before the places are read, since they are told of those later.
import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import type { Layout } from '../io/detect/layout.ts';
import type { Piece } from '../io/read/reader.ts';
import type { TableParts } from '../table/transfer.ts';
import type { Part } from './row-writer.ts';
import type { JobPlan, PieceResult, Send } from './work.ts';

/** The first message to a worker. Each later one is a piece, and the results come back in the same order. */
export interface WorkerSetup {
  table: TableParts;
  plan: JobPlan;
  layout: Layout;
  /** Gets a message for each part that the worker sent ahead of a result, once that is written. */
  receipts: MessagePort;
}

export type WorkerMessage = PieceResult | { part: Part };

/** Built code, also when this file runs as source: a worker thread can't load TypeScript. */
const WORKER_FILE = new URL('../../dist/jobs/worker.js', import.meta.url);

/** Each thread has a heap of its own, and this many keep a job under 400 MB. */
const MOST_THREADS = 5;
/** Left to its defaults, V8 lets each worker's heap grow far past what a piece needs before it collects. */
const YOUNG_MB = 12;
const OLD_MB = 256;
/** The room for labels in a worker that starts before they are known. */
const USUAL_LABEL_BYTES = 64 * 2 ** 20;
/** The room for the plans of a question with groups, or with a filter that differs from query to query. */
export const PLAN_BYTES = 512 * 2 ** 20;
/** A file of queries that is larger than this repays the start of a worker. */
const LARGE_FILE_BYTES = 4 * 2 ** 20;

export const usualThreads = () => Math.min(availableParallelism(), MOST_THREADS);

/** A short Buffer lies in Node's pool, among others, and has to be copied. */
function movableIn(piece: Piece): ArrayBuffer[] {
  const bytes = 'syntax' in piece ? piece.bytes : 'json' in piece ? piece.json : undefined;
  return bytes && bytes.length > Buffer.poolSize ? [bytes.buffer as ArrayBuffer] : [];
}

export class JobThread {
  private readonly worker: Worker;
  private readonly waiting: { send: Send; resolve(result: PieceResult): void; reject(error: unknown): void }[] = [];
  private readonly receipts = new MessageChannel();
  private failure: unknown;

  /** Until it is set up, it does not keep the process alive. */
  constructor(readonly labelBytes = USUAL_LABEL_BYTES) {
    this.worker = new Worker(WORKER_FILE, {
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB, maxOldGenerationSizeMb: OLD_MB + labelBytes / 2 ** 20 },
    });
    this.worker.on('message', (message: WorkerMessage) => {
      if (!('part' in message)) return this.waiting.shift()?.resolve(message);
      this.waiting[0]?.send(message.part).then(
        () => this.receipts.port1.postMessage(null),
        (error) => this.fail(error),
      );
    });
    this.worker.on('error', (error) => this.fail(error));
    this.worker.on('exit', () => this.fail(new Error('A worker thread ended before its work did.')));
    this.worker.unref();
  }

  /** How many pieces it has yet to answer. */
  get load(): number {
    return this.waiting.length;
  }

  setUp(setup: Omit<WorkerSetup, 'receipts'>): void {
    this.worker.ref();
    const { port2: receipts } = this.receipts;
    this.worker.postMessage({ ...setup, receipts }, [receipts]);
  }

  /** The piece's bytes move to the worker, and can't be read here any more. */
  run(piece: Piece, send: Send): Promise<PieceResult> {
    if (this.failure) return Promise.reject(this.failure);
    this.worker.postMessage(piece, movableIn(piece));
    return new Promise((resolve, reject) => this.waiting.push({ send, resolve, reject }));
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
    this.receipts.port1.close();
  }

  private fail(error: unknown): void {
    this.failure ??= error;
    for (const { reject } of this.waiting.splice(0)) reject(this.failure);
  }
}

/** Starts the workers for a file of queries if it is large. `threads` counts this one, and `room` is more bytes for each. */
export function startThreadsFor(path: string, threads = usualThreads(), room = 0): JobThread[] {
  try {
    if (path === '-' || statSync(path).size <= LARGE_FILE_BYTES) return [];
  } catch {
    // Whoever opens the file says what is wrong with it.
    return [];
  }
  return Array.from({ length: threads - 1 }, () => new JobThread(USUAL_LABEL_BYTES + room));
}
