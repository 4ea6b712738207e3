// The output of a join has the coordinates of a place beside the row's own. Only its own say where the row is.
import type { TableReader } from '../read/reader.ts';
import type { Field } from './fields.ts';

const DISTANCE = /^(.*)distance(_\d+)?$/s;

/**
 * Without the columns that `nearest` copied from the places. They follow its rank, id and distance, and have the same
 * prefix as those, or `place_` after `knn_`.
 */
export function withoutJoined({ columns }: TableReader, fields: Field[]): Field[] {
  const joins = columns.flatMap((name, column) => {
    const [, prefix, suffix = ''] = DISTANCE.exec(name) ?? [];
    if (prefix === undefined) return [];
    const isAt = (back: number, word: string) => columns[column - back] === prefix + word + suffix;
    const isJoin = column > 2 && isAt(2, 'rank') && (isAt(1, 'id') || isAt(1, 'row'));
    if (prefix === 'knn_') return [{ column, prefix: 'place_' }, ...(isJoin ? [{ column, prefix }] : [])];
    return isJoin ? [{ column, prefix }] : [];
  });
  return fields.filter(
    ({ name, column }) => !joins.some((join) => column > join.column && name.startsWith(join.prefix)),
  );
}
