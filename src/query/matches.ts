import type { Steps } from '../core/steps.ts';
import type { Filter } from '../filter/filter.ts';
import { type Plan, planFilter } from '../filter/plan.ts';
import { RowTest, scan } from '../filter/row-test.ts';
import { Selection } from '../search/selection.ts';
import { type Segment, segmentOf } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import { type TargetProperty, votersOf } from './targets.ts';

/** The rows of a segment that may answer: those that are there, pass the filter, and have what is asked for. */
export class Matches {
  private constructor(
    readonly segment: Segment,
    /** The candidates. Without it, every row is one. */
    public selection: Selection | undefined,
    /** Whether a candidate matches. Without it, all do. */
    public accepts: ((row: number) => boolean) | undefined,
    /** The part of `accepts` that may be slow. */
    public test: RowTest | undefined,
  ) {}

  /** Unless it `isPlanned`, the whole filter is a test, so that `among` can supply the candidates. */
  static *of(segment: Segment, filter?: Filter, target?: TargetProperty, isPlanned = true): Steps<Matches> {
    const { table, gone } = segment;
    let plan: Plan = {};
    if (filter)
      plan = isPlanned
        ? yield* planFilter(table, filter.condition)
        : { test: yield* RowTest.of(table, filter.condition) };
    const { selection, test } = plan;
    const voters = target && (yield* votersOf(table, target));
    const has = voters?.has;
    const isOpen = gone.size === 0 && has === undefined && test === undefined;
    const accepts = (row: number) =>
      !gone.has(row) && (has === undefined || has(row)) && (test === undefined || test.passes(row));
    return new Matches(segment, selection ?? voters?.selection, isOpen ? undefined : accepts, test);
  }

  /** Every row of a table. */
  static all(table: Table): Matches {
    return new Matches(segmentOf(table), undefined, undefined, undefined);
  }

  among(selection: Selection): Matches {
    return new Matches(this.segment, selection, this.accepts, this.test);
  }

  /** Those that also pass a quick test. */
  where(passes: (row: number) => boolean): Matches {
    const { segment, selection, accepts, test } = this;
    return new Matches(segment, selection, accepts ? (row) => passes(row) && accepts(row) : passes, test);
  }

  /** How many candidates there are. */
  get size(): number {
    return this.selection?.count ?? this.segment.size;
  }

  /** All of them, in no set order. */
  rows(): Steps<Int32Array> {
    return scan(this.selection?.rows() ?? this.segment.size, this.accepts ?? (() => true), this.test);
  }

  /** Tests every candidate now, so that no search has to. */
  *resolve(): Steps {
    this.selection = new Selection(yield* this.segment.table.geometry.index.arrange(yield* this.rows(), 'either'));
    this.accepts = undefined;
    this.test = undefined;
  }
}
