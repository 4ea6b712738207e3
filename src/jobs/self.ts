// A file that is matched against itself is read a second time, as queries. A row's line says which place it is.
import { firstWhere } from '../core/arrays.ts';
import { InputError } from '../core/errors.ts';
import type { Dataset } from '../io/dataset.ts';
import type { Ids } from '../table/ids.ts';

/** By row of the places' file. Posting it drops the class of `ids`. */
export interface OwnRows {
  lines: Int32Array;
  /** Its row in the table that is searched, or -1. */
  ranks: Int32Array;
  /** For a join. */
  ids?: Ids;
}

/** `searched` has the file's row for each row of the table. */
export function ownRowsOf(places: Dataset, searched: Int32Array, ids?: Ids): OwnRows {
  const { lines, size } = places;
  for (let row = 1; row < size; row++) {
    if (lines[row] <= lines[row - 1])
      throw new InputError(
        `${places.at(row)} holds several records, which can't be told apart. Save one record a line.`,
      );
  }
  const ranks = new Int32Array(size).fill(-1);
  for (let rank = 0; rank < searched.length; rank++) ranks[searched[rank]] = rank;
  return { lines, ranks, ids };
}

/** For each usable row of a piece, its row among the places, or -1 if the file has changed since. */
export function findOwnRows({ lines }: OwnRows, pieceLines: ArrayLike<number>, usable: Int32Array): Int32Array {
  let row = firstWhere(0, lines.length, (row) => lines[row] >= pieceLines[0]);
  return usable.map((position) => {
    while (row < lines.length && lines[row] < pieceLines[position]) row++;
    return lines[row] === pieceLines[position] ? row : -1;
  });
}
