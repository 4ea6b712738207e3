// The meaning of each condition. The logic is SQL's: null is "unknown", and only true passes.
import { InputError, show } from '../core/errors.ts';
import type { Reading } from '../table/column.ts';
import { fold } from './fold.ts';
import { likeMatcher } from './like.ts';
import type { Condition, Operand, Spatial } from './tree.ts';
import { amountIn, areEqual, isScalar, type Lens, memberTest, orderOf, type Scalar, through } from './values.ts';

/** Of whatever `At` stands for: a row, an entry of a column, or an object of properties. */
export type Truth<At> = (at: At) => boolean | null;

export interface CellReaders<At> {
  reader(property: string): (at: At) => Reading;
  /** Needed only for a condition on the geometry. */
  intersects?(condition: Spatial): Truth<At>;
  /** A quicker way to the truth of this condition, if there is one. */
  shortcut?(condition: Condition): Truth<At> | undefined;
}

const ORDERS = {
  '<': (order: number) => order < 0,
  '<=': (order: number) => order <= 0,
  '>': (order: number) => order > 0,
  '>=': (order: number) => order >= 0,
};

function readerOf<At>(
  cells: CellReaders<At>,
  { property, query, value = '' }: Operand,
  lens?: Lens,
): (at: At) => Reading {
  if (query !== undefined) {
    throw new InputError(
      `The filter names ${show(`query.${query}`)}, but nothing is asked about a query's row here. Write its value.`,
    );
  }
  if (property === undefined) {
    const literal = through(lens, { value });
    return () => literal;
  }
  const read = cells.reader(property);
  return lens ? (at) => through(lens, read(at)) : read;
}

/** One part that is `decisive` settles the whole. */
function connect<At>(parts: Truth<At>[], decisive: boolean): Truth<At> {
  return (at) => {
    let whole: boolean | null = !decisive;
    for (const truth of parts) {
      const part = truth(at);
      if (part === decisive) return decisive;
      if (part === null) whole = null;
    }
    return whole;
  };
}

function compare<At>(
  cells: CellReaders<At>,
  { subject, comparison, other, lens }: Condition & { type: 'compare' },
): Truth<At> {
  const [readLeft, readRight] = [readerOf(cells, subject, lens), readerOf(cells, other, lens)];
  // Between two properties no literal says which type is meant, so numerals are numbers.
  const isUntyped = other.property !== undefined;
  return (at) => {
    const a = readLeft(at);
    const b = readRight(at);
    if (!isScalar(a.value) || !isScalar(b.value)) return null;
    if (comparison === '=') return areEqual(a, b);
    let order = isUntyped ? amountIn(a) - amountIn(b) : Number.NaN;
    if (Number.isNaN(order)) order = orderOf(a, b);
    return Number.isNaN(order) ? null : ORDERS[comparison](order);
  };
}

/** A list's members. A lone value is a list of one, and null or an object is no list. */
export function membersOf(cell: Reading): Reading[] | undefined {
  if (Array.isArray(cell.value)) return cell.value.map((value) => ({ value }));
  return isScalar(cell.value) ? [cell] : undefined;
}

function listTest(type: 'contains' | 'containedBy' | 'overlaps', values: Scalar[]): (members: Reading[]) => boolean {
  const isListed = memberTest(values);
  const isWanted = (member: Reading) => isScalar(member.value) && isListed(member);
  if (type === 'overlaps') return (members) => members.some(isWanted);
  if (type === 'containedBy') return (members) => members.every(isWanted);
  return (members) => {
    const wanted = [...new Map(members.filter(isWanted).map((member) => [member.value, member])).values()];
    return values.every((value) => wanted.some((member) => areEqual(member, { value })));
  };
}

/** What a condition on one operand says of that operand's cell. */
function cellTest(condition: Exclude<Extract<Condition, { subject: Operand }>, { type: 'compare' }>): Truth<Reading> {
  if (condition.type === 'null') return ({ value }) => value === null;
  if (condition.type === 'in') {
    const isListed = memberTest(condition.values.map((value) => through(condition.lens, { value }).value as Scalar));
    return (cell) => (isScalar(cell.value) ? isListed(cell) : null);
  }
  if (condition.type === 'like') {
    const { pattern, lens } = condition;
    const matches = likeMatcher(fold(lens, pattern));
    return ({ value, spelling }) =>
      isScalar(value) && typeof value !== 'boolean' ? matches(spelling ?? String(value)) : null;
  }
  const holds = listTest(condition.type, condition.values);
  return (cell) => {
    const members = membersOf(cell);
    return members ? holds(members) : null;
  };
}

export function truthOf<At>(condition: Condition, cells: CellReaders<At>): Truth<At> {
  if (condition.type === 'constant') return () => condition.value;
  if (condition.type === 'intersects') return (cells as Required<CellReaders<At>>).intersects(condition);
  const shortcut = cells.shortcut?.(condition);
  if (shortcut) return shortcut;
  if ('parts' in condition)
    return connect(
      condition.parts.map((part) => truthOf(part, cells)),
      condition.type === 'or',
    );
  if (condition.type === 'compare') return compare(cells, condition);
  if (condition.type === 'not') {
    const truth = truthOf(condition.part, cells);
    return (at) => {
      const inner = truth(at);
      return inner === null ? null : !inner;
    };
  }
  const read = readerOf(cells, condition.subject, 'lens' in condition ? condition.lens : undefined);
  const test = cellTest(condition);
  return (at) => test(read(at));
}
