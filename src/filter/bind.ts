// A filter that names `query.NAME` stands for another filter with each query: the one with that query's cells put in.
import type { Json } from '../core/json.ts';
import { type Condition, joined, type Operand } from './tree.ts';
import { truthOf } from './truth.ts';
import { amountIn, instantOf, isScalar } from './values.ts';

const UNKNOWN: Condition = { type: 'constant', value: null };

/** The names of the query's cells that it mentions, each once. */
export function queryNamesOf(condition: Condition): string[] {
  if ('parts' in condition) return [...new Set(condition.parts.flatMap(queryNamesOf))];
  if ('part' in condition) return queryNamesOf(condition.part);
  const operands = ['subject' in condition ? condition.subject : {}, 'other' in condition ? condition.other : {}];
  return [...new Set(operands.flatMap(({ query }: Operand) => query ?? []))];
}

/** As much of a condition as holds for every query: the parts of its outermost AND that name no cell of one. */
export function fixedPart(condition: Condition): Condition | undefined {
  if (queryNamesOf(condition).length === 0) return condition;
  const parts = condition.type === 'and' ? condition.parts.flatMap((part) => fixedPart(part) ?? []) : [];
  return parts.length > 0 ? joined('and', parts) : undefined;
}

/** A cell is put in as if it had been typed, and a numeral as a number where order counts. An empty cell is unknown. */
export function bind(condition: Condition, cellOf: (name: string) => Json): Condition {
  if ('parts' in condition) return { ...condition, parts: condition.parts.map((part) => bind(part, cellOf)) };
  if ('part' in condition) {
    const part = bind(condition.part, cellOf);
    if (part.type !== 'constant') return { type: 'not', part };
    return part.value === null ? UNKNOWN : { type: 'constant', value: !part.value };
  }
  if (condition.type === 'compare') {
    const { comparison, lens } = condition;
    const isTime = lens === 'DATE' || lens === 'TIMESTAMP';
    const put = (operand: Operand): Operand | undefined => {
      if (operand.query === undefined) return operand;
      const value = cellOf(operand.query);
      if (!isScalar(value) || (isTime && Number.isNaN(instantOf(value)))) return undefined;
      const amount = comparison === '=' || lens ? Number.NaN : amountIn({ value });
      return { value: Number.isNaN(amount) ? value : amount };
    };
    const [subject, other] = [put(condition.subject), put(condition.other)];
    if (!subject || !other) return UNKNOWN;
    const bound = { ...condition, subject, other };
    return subject.property === undefined ? constantOf(bound, null) : bound;
  }
  if (!('subject' in condition) || condition.subject.query === undefined) return condition;
  const { query } = condition.subject;
  return constantOf({ ...condition, subject: { property: query } }, cellOf(query));
}

const constantOf = (condition: Condition, value: Json): Condition => ({
  type: 'constant',
  value: truthOf(condition, { reader: () => () => ({ value }) })(undefined),
});
