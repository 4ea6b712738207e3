// The whole work on one piece of a file: parse, search, vote, encode. The same code runs inline and in workers.
import { readPoints } from '../io/detect/extract.ts';
import { type Subtotal, subtotalOf } from '../io/detect/footer.ts';
import type { Layout } from '../io/detect/layout.ts';
import { openPiece } from '../io/read/pieces.ts';
import type { LazyRows, Piece } from '../io/read/reader.ts';
import { openIds } from '../table/transfer.ts';
import type { PlaceSearch, QueryBatch } from './places.ts';
import { type QueryField, readQueryCells } from './query-cells.ts';
import { type Part, type RowPlan, type RowPoints, RowWriter } from './row-writer.ts';
import { Runs } from './runs.ts';
import { findOwnRows, type OwnRows } from './self.ts';

/** Plain data, which can be posted to a worker. */
export interface JobPlan extends RowPlan {
  queryFields?: QueryField[];
  /** Set if the queries are the places. */
  ownRows?: OwnRows;
}

/** Takes a part that is not a piece's last. It settles once that is written. */
export type Send = (part: Part) => Promise<void>;

/** A piece whose last rows may be a footer comes back unanswered, since only the pieces before it can tell. */
export type PieceResult = { subtotal: Subtotal } & ({ last: Part } | { piece: Piece });

/** Work on a piece waits while this many of its parts are yet to be written. */
const PARTS_AHEAD = 3;

/** Returns what answers and encodes one batch of rows after another. That gives the last part, and sends the others. */
export function rowWorker(places: PlaceSearch, plan: JobPlan) {
  const { queryFields, ownRows } = plan;
  const writer = new RowWriter(places, plan);
  const runs = new Runs(places, plan.question);
  const ids = ownRows?.ids && openIds(ownRows.ids);

  return async (rows: LazyRows, { points, usable, faults }: RowPoints, send: Send): Promise<Part> => {
    const { cells, refused } = queryFields?.length ? readQueryCells(rows, usable, queryFields) : ({} as never);
    const own = ownRows && findOwnRows(ownRows, rows.lines, usable);
    const except = own?.map((row) => ownRows?.ranks[row] ?? -1);
    const idOf = ids && own && ((query: number) => (own[query] >= 0 && ids.at(own[query])) || null);
    const batch: QueryBatch = { points, count: usable.length, except, cells };
    const queries = { points, usable, faults, refused, idOf };
    const sent: Promise<void>[] = [];
    writer.startPiece();
    let first = 0;
    do {
      const { answers, end } = await runs.answer(batch, first);
      while (!writer.write(rows, queries, answers, first, end)) {
        if (sent.push(send(writer.take())) >= PARTS_AHEAD) await sent.shift();
      }
      first = end;
    } while (first < batch.count);
    return writer.take();
  };
}

export function pieceWorker(places: PlaceSearch, plan: JobPlan, layout: Layout) {
  const work = rowWorker(places, plan);
  return async (piece: Piece, send: Send): Promise<PieceResult> => {
    const rows = openPiece(piece);
    const extracted = readPoints(rows, layout);
    const subtotal = subtotalOf(rows, extracted);
    return subtotal.captioned.length > 0 ? { subtotal, piece } : { subtotal, last: await work(rows, extracted, send) };
  };
}
