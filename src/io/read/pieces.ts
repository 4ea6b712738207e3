// Opens a piece of a file of any format, in any thread.
import { rowsOfColumns } from './columns.ts';
import { decodeRows, rowsOfText } from './csv/rows.ts';
import { rowsOfRun } from './json/run-cells.ts';
import type { LazyRows, Piece, RowBatch } from './reader.ts';

/** A piece's rows, each of which may be decoded only when it is asked for. */
export function openPiece(piece: Piece): LazyRows {
  if ('rows' in piece) return piece.rows;
  if ('json' in piece) return rowsOfRun(piece);
  return 'columns' in piece ? rowsOfColumns(piece) : rowsOfText(piece);
}

/** A piece's rows, all decoded. */
export function parsePiece(piece: Piece): RowBatch {
  const rows = openPiece(piece);
  if (Array.isArray(rows.cells)) return rows as RowBatch;
  return rows.faults ? { ...decodeRows(rows), faults: rows.faults } : decodeRows(rows);
}
