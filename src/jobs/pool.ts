import type { Layout } from '../io/detect/layout.ts';
import type { Piece } from '../io/read/reader.ts';
import type { Table } from '../table/table.ts';
import { inSharedMemory, partsOf } from '../table/transfer.ts';
import type { PlaceSearch } from './places.ts';
import { JobThread, PLAN_BYTES } from './threads.ts';
import { type JobPlan, type PieceResult, pieceWorker, type Send } from './work.ts';

/** A worker has enough in hand to stay busy while this thread works on a piece of its own. */
export const PIECES_PER_WORKER = 3;

/** What a worker keeps for each label that it has met, beside its text. */
const BYTES_PER_LABEL = 128;

/** This thread and, once started, workers. A piece goes to a worker if one has room, and is otherwise done on the spot. */
export class WorkerPool {
  private readonly inline: ReturnType<typeof pieceWorker>;
  private workers: JobThread[] = [];

  /** It takes over the threads that were `started` ahead of the job. */
  constructor(
    places: PlaceSearch,
    private readonly plan: JobPlan,
    private readonly layout: Layout,
    private readonly started: JobThread[],
  ) {
    this.inline = pieceWorker(places, plan, layout);
  }

  start(count: number, table: Table): void {
    const { plan, layout } = this;
    const [{ entryCount = 0 } = {}] = table.cells.columns;
    const { condition, groups } = plan.question;
    const labelBytes =
      entryCount * BYTES_PER_LABEL + 2 * table.cells.textLength + (condition || groups ? PLAN_BYTES : 0);
    const ready = this.started.filter((thread) => thread.labelBytes >= labelBytes);
    for (const thread of this.started) if (!ready.includes(thread)) void thread.stop();
    this.workers = Array.from({ length: count }, (_, at) => ready[at] ?? new JobThread(labelBytes));
    const setup = {
      table: inSharedMemory(partsOf(table)),
      plan: { ...plan, ownRows: inSharedMemory(plan.ownRows) },
      layout,
    };
    for (const worker of this.workers) worker.setUp(setup);
    table.geometry.index.expectManyQueries();
  }

  /** Settles once the piece is under way and another can be taken. */
  async run(piece: Piece, send: Send): Promise<{ result: PieceResult | Promise<PieceResult> }> {
    const [idlest] = this.workers.toSorted((a, b) => a.load - b.load);
    if (!idlest || idlest.load >= PIECES_PER_WORKER) return { result: await this.inline(piece, send) };
    const result = idlest.run(piece, send);
    // A failure is thrown later, where the result is awaited.
    result.catch(() => {});
    return { result };
  }

  async stop(): Promise<void> {
    await Promise.all([...new Set([...this.started, ...this.workers])].map((thread) => thread.stop()));
  }
}
