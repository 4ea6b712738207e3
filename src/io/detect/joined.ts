// The output of a join has the coordinates and the id of a place beside the row's own. Only its own describe the row.
import type { TableReader } from '../read/reader.ts';
import type { Field } from './fields.ts';

const DISTANCE = /^(.*)distance(_\d+)?$/s;

/**
 * Without the columns that `nearest` copied from the places. They are the id, and those that follow the distance with
 * the same prefix, or `place_` after `knn_`.
 */
export function withoutJoined({ columns }: TableReader, fields: Field[]): Field[] {
  const joins = columns.flatMap((name, column) => {
    const [, prefix, suffix = ''] = DISTANCE.exec(name) ?? [];
    if (prefix === undefined) return [];
    const isAt = (back: number, word: string) => columns[column - back] === prefix + word + suffix;
    const isJoin = column > 2 && isAt(2, 'rank') && (isAt(1, 'id') || isAt(1, 'row'));
    const own = isJoin ? [{ column: column - 2, prefix }] : [];
    return prefix === 'knn_' ? [{ column, prefix: 'place_' }, ...own] : own;
  });
  return fields.filter(
    ({ name, column }) => !joins.some((join) => column > join.column && name.startsWith(join.prefix)),
  );
}
