// The `datetime` of OGC API Features as a filter: a time, a day, or `start/end`, where either end may be open.
import { Filter } from './filter.ts';
import { type Comparison, type Condition, joined } from './tree.ts';
import { DAY, instantOf } from './values.ts';

const DAY_LENGTH = 'yyyy-mm-dd'.length;
const TIME = /^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d))?$/i;

/** The first and the last millisecond, both included. Undefined for text that is no period. */
export function periodOf(text: string): [first: number, last: number] | undefined {
  const [start, end = start, extra] = text.split('/');
  const read = (part: string, open: number) =>
    part === '' || part === '..' ? open : TIME.test(part) ? instantOf(part) : Number.NaN;
  const first = read(start, -Infinity);
  const last = read(end, Infinity) + (end.length === DAY_LENGTH ? DAY - 1 : 0);
  const isBounded = Number.isFinite(first) || Number.isFinite(last);
  return extra === undefined && isBounded && first <= last ? [first, last] : undefined;
}

/** A cell that is a date stands for its whole day in UTC. An item with no time passes, as the standard requires. */
export function periodFilter(property: string, period: string): Filter {
  const [first, last] = periodOf(period) as [number, number];
  const [start, end = start] = period.split('/');
  const subject = { property };
  const bound = (comparison: Comparison, value: string): Condition => {
    const lens = value.length === DAY_LENGTH ? 'DATE' : 'TIMESTAMP';
    return { type: 'compare', subject, comparison, other: { value }, lens };
  };
  const bounds: Condition[] = [];
  if (first > -Infinity) bounds.push(bound('>=', start));
  if (last < Infinity) bounds.push(bound('<=', end));
  const parts: Condition[] = [joined('and', bounds), { type: 'null', subject }];
  if (first > -Infinity && first % DAY !== 0) {
    const value = new Date(first).toISOString().slice(0, DAY_LENGTH);
    parts.push({ type: 'compare', subject, comparison: '=', other: { value } });
  }
  return new Filter(joined('or', parts));
}
