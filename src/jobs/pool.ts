import type { Layout } from '../io/detect/layout.ts';
import type { Piece } from '../io/read/reader.ts';
import type { Table } from '../table/table.ts';
import { inSharedMemory, partsOf } from '../table/transfer.ts';
import type { PlaceSearch } from './places.ts';
import { JobThread } from './threads.ts';
import { type JobPlan, type PieceResult, pieceWorker } from './work.ts';

/** A worker has enough in hand to stay busy while this thread works on a piece of its own. */
export const PIECES_PER_WORKER = 3;

/** What a worker keeps for each label that it has met, beside its text. */
const BYTES_PER_LABEL = 128;

/** This thread and, once started, workers. A piece goes to a worker if one has room, and is otherwise done on the spot. */
export class WorkerPool {
  private readonly inline: (piece: Piece) => Promise<PieceResult>;
  private workers: JobThread[] = [];

  /** It takes over the threads that were `started` ahead of the job. */
  constructor(
    places: PlaceSearch,
    private readonly plan: JobPlan,
    private readonly layout: Layout,
    private readonly started: JobThread[] = [],
  ) {
    this.inline = pieceWorker(places, plan, layout);
  }

  start(count: number, table: Table): void {
    const { plan, layout } = this;
    const [{ entryCount = 0 } = {}] = table.cells.columns;
    const labelBytes = entryCount * BYTES_PER_LABEL + 2 * table.cells.textLength;
    const ready = this.started.filter((thread) => thread.labelBytes >= labelBytes);
    for (const thread of this.started) if (!ready.includes(thread)) void thread.stop();
    this.workers = Array.from({ length: count }, (_, at) => ready[at] ?? new JobThread(labelBytes));
    const setup = { table: inSharedMemory(partsOf(table)), plan, layout };
    for (const worker of this.workers) worker.setUp(setup);
    table.geometry.index.expectManyQueries();
  }

  run(piece: Piece): Promise<PieceResult> {
    const [idlest] = this.workers.toSorted((a, b) => a.load - b.load);
    return idlest && idlest.load < PIECES_PER_WORKER ? idlest.run(piece) : this.inline(piece);
  }

  async stop(): Promise<void> {
    await Promise.all([...new Set([...this.started, ...this.workers])].map((thread) => thread.stop()));
  }
}
