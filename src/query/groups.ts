// The groups that `per` makes: one for each value of a column. Rows that have no value there are in none.
import { formatCount } from '../core/counts.ts';
import { InputError, show } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { forEach, type Steps } from '../core/steps.ts';
import { byEntry } from '../filter/column-index.ts';
import type { Filter } from '../filter/filter.ts';
import { Selection } from '../search/selection.ts';
import { amountOf } from '../table/numbers.ts';
import type { Segment } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import { countLabels } from './label-counts.ts';

export const MOST_GROUPS = 100_000;
export const NO_GROUP = -1;

export class Groups {
  private readonly numbers: Map<string | null, number>;

  /** `values` are as labels spell them: numbers first and rising, and then texts in order. */
  private constructor(
    private readonly property: string,
    readonly values: string[],
  ) {
    this.numbers = new Map(values.map((value, group) => [value, group]));
  }

  /** Those of the rows that pass a filter. */
  static *of(segments: readonly Segment[], property: string, filter: Filter | undefined, most: number): Steps<Groups> {
    const totals = new Map<string, number>();
    for (const counts of yield* countLabels(segments, property, filter)) {
      let seen = 0;
      for (const [value, count] of counts) {
        if (value !== null) totals.set(value, (totals.get(value) ?? 0) + count);
        if (++seen % 512 === 0) yield;
      }
    }
    const found = [...totals].filter(([, count]) => count > 0);
    if (found.length > most) {
      throw new InputError(
        msg`${option('per')}: ${show(property)} has ${formatCount(found.length)} different values, and the most is ${formatCount(most)}. Name another, or keep fewer with ${option('filter')}.`,
        { code: 'too-large' },
      );
    }
    const keyed = found.map(([value]) => ({ value, amount: amountOf(value) }));
    keyed.sort(
      (a, b) =>
        +Number.isNaN(a.amount) - +Number.isNaN(b.amount) || a.amount - b.amount || (a.value < b.value ? -1 : 1),
    );
    return new Groups(
      property,
      keyed.map(({ value }) => value),
    );
  }

  /** Returns what gives a row's group, or NO_GROUP. */
  *reader(table: Table): Steps<(row: number) => number> {
    const column = yield* table.column(this.property);
    const known: number[] = [];
    return (row) => {
      const entry = column.entryOf(row);
      known[entry] ??= this.numbers.get(column.label(entry)) ?? NO_GROUP;
      return known[entry];
    };
  }

  /** By group, its rows in a table that has an index. */
  *selections(table: Table): Steps<Selection[]> {
    const column = yield* table.column(this.property);
    const { starts, order } = yield* byEntry(table, this.property, false);
    const runs = this.values.map((): number[] => []);
    yield* forEach(column.entryCount, (entry) => {
      const group = this.numbers.get(column.label(entry));
      if (group !== undefined && starts[entry] < starts[entry + 1]) runs[group].push(starts[entry], starts[entry + 1]);
    });
    return runs.map((own) => new Selection(order, own));
  }
}
