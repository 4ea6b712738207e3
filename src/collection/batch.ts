// Checks many drafts, so that they can be planned as one batch.
import { randomUUID } from 'node:crypto';
import { InputError, show } from '../core/errors.ts';
import { forEachWeighed, type Steps } from '../core/steps.ts';
import { type AnyDraft, type Draft, workOf, workOfVertices } from '../table/item.ts';
import { Table } from '../table/table.ts';
import { Texts } from '../table/texts.ts';
import { checkDraft } from './check-draft.ts';
import type { Batch } from './planner.ts';

const twice = (first: number, second: number, id: string) =>
  new InputError(`Items ${first} and ${second} both have the id ${show(id)}. Nothing was written.`);

function* batchOfTable(table: Table): Steps<Batch> {
  const { ids } = table;
  let length = 0;
  yield* forEachWeighed(table.size, (row) => {
    length += checkDraft(table.item(row), row).length;
    return workOfVertices(table.vertices(row));
  });
  if (ids instanceof Texts) {
    yield* ids.prepareFind();
    const id = ids.firstRepeat < 0 ? undefined : ids.at(ids.firstRepeat);
    for (let row = 0; id !== undefined; row++) if (ids.compare(row, id) === 0) throw twice(row, ids.firstRepeat, id);
  }
  return { drafts: table.items(), length, hasSpellings: true };
}

/** A draft with no id is given one. */
export function* batchOf(given: AnyDraft[] | Table): Steps<Batch> {
  if (given instanceof Table) return yield* batchOfTable(given);
  if (!Array.isArray(given)) throw new InputError(`Give the items as a list, not ${show(given)}.`);
  const positions = new Map<string, number>();
  const drafts: (Draft & { id: string })[] = [];
  let length = 0;
  yield* forEachWeighed(given.length, (position) => {
    const { draft, length: own } = checkDraft(given[position], position);
    length += own;
    const { id = randomUUID() } = draft;
    const first = positions.get(id);
    if (first !== undefined) throw twice(first, position, id);
    positions.set(id, position);
    drafts.push(draft.id === undefined ? { ...draft, id } : (draft as Draft & { id: string }));
    return workOf(draft);
  });
  return { drafts, length };
}
