import { prepend } from './chunks.ts';
import type { Input } from './input.ts';
import { parsePiece } from './pieces.ts';
import type { Piece, RowBatch, TableReader } from './reader.ts';
import { SAMPLE_VERTICES, verticesIn } from './vertices.ts';

export const SAMPLE_ROWS = 1000;
const PIECE_CELLS = 20_000;

export const rowsPerPiece = (columnCount: number) => Math.ceil(PIECE_CELLS / Math.max(1, columnCount));

/** Takes items until `isEnough`, and returns them with what yields every item from the first. */
export async function lookAhead<T>(
  items: AsyncGenerator<T>,
  isEnough: (item: T) => boolean,
): Promise<[T[], AsyncGenerator<T>]> {
  const taken: T[] = [];
  for (let next = await items.next(); !next.done; next = await items.next()) {
    taken.push(next.value);
    if (isEnough(next.value)) break;
  }
  return [taken, prepend([...taken], items)];
}

type TableFacts = Pick<TableReader, 'format' | 'unit' | 'hasHeader' | 'columns'> & Partial<TableReader>;

/** The table of a format whose rows are parsed as they are read. It may yield other pieces too. */
export async function tableOfRows(
  input: Input,
  batches: AsyncGenerator<RowBatch | Piece>,
  description: TableFacts,
): Promise<TableReader> {
  const faults = new Map<number, string>();
  const sample: RowBatch = { cells: [], lines: [] };
  const { geometryColumn = -1 } = description;
  let vertices = 0;
  const [, all] = await lookAhead(batches, (batch) => {
    const rows = 'cells' in batch ? batch : parsePiece(batch);
    for (const [position, why] of rows.faults ?? []) faults.set(sample.cells.length + position, why);
    sample.cells = sample.cells.concat(rows.cells);
    sample.lines = sample.lines.concat(rows.lines);
    for (const row of rows.cells) vertices += verticesIn(row[geometryColumn]);
    return sample.cells.length >= SAMPLE_ROWS || vertices >= SAMPLE_VERTICES;
  });
  if (faults.size > 0) sample.faults = faults;
  return {
    name: input.name,
    gzipped: input.gzipped,
    notes: input.notes,
    sample,
    async *pieces() {
      for await (const batch of all) {
        if (!('cells' in batch)) yield batch;
        else if (batch.cells.length > 0) yield { rows: batch };
      }
    },
    progress: () => input.progress(),
    close: () => input.close(),
    ...description,
  };
}
