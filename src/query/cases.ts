// Which rows may answer which query. A filter that names `query.NAME` differs from one query to the next, so the queries
// are sorted into *cases* by those cells, and each case is planned once. With `per`, each has its sources for every group.
import type { Json } from '../core/json.ts';
import { forEach, type Steps } from '../core/steps.ts';
import type { Selection } from '../search/selection.ts';
import type { Geometry } from '../table/geometry.ts';
import type { Segment } from '../table/segment.ts';
import type { AnswerOf } from './answer.ts';
import { type Groups, NO_GROUP } from './groups.ts';
import { Matches } from './matches.ts';
import { countOf, type Queries, type Question } from './question.ts';
import { type IndexBudget, SegmentSource } from './segment-source.ts';
import { targetIn } from './targets.ts';

/** By group, and then by segment. Without groups there is one. */
type Sources = SegmentSource[][];

/** Searches some of the queries among the sources of one group. */
export type CaseVisitor = (sources: SegmentSource[], queries: Queries, answerOf: AnswerOf) => Steps;

/** Fewer queries than this are quicker one by one than as a batch. */
const FEWEST_IN_BATCH = 8;
/** Plans are kept up to this weight: 1 for each source, and more for a test, which remembers what it has judged. */
const MOST_KEPT = 250_000;
const TEST_WEIGHT = 64;

export interface CaseOptions {
  groups: Groups | undefined;
  /** Whether each group has sources of its own. Otherwise all of them share one, and the caller tells them apart. */
  isSplit: boolean;
  keepsTies: boolean;
  indexBudget: IndexBudget | undefined;
}

export class Cases {
  /** How many answers a query has. */
  readonly width: number;
  private readonly names: string[];
  /** The number of each case that has been met, by a key that differs where the cells do, and the plans that are kept. */
  private readonly numbers = new Map<unknown, number>();
  private plans: (Sources | undefined)[] = [];
  private weight = 0;
  private readonly selections: (Selection[] | undefined)[] = [];

  constructor(
    private readonly segments: readonly Segment[],
    private readonly question: Question,
    private readonly options: CaseOptions,
  ) {
    this.width = options.isSplit ? (options.groups as Groups).values.length : 1;
    this.names = question.filter?.queryProperties ?? [];
  }

  /** Shows every pair of a query and a group once. Answer `query × width + group` is theirs. */
  *forEach(queries: Queries, visit: CaseVisitor): Steps {
    const { names, width } = this;
    if (this.segments.length === 0) return;
    if (names.length === 0) {
      const sources = this.plans[0] ?? (yield* this.plan(0, queries, 0));
      for (let group = 0; group < width; group++) {
        yield* visit(sources[group], queries, (query) => query * width + group);
        if (group % 32 === 31) yield;
      }
      return;
    }
    const { order, starts } = yield* this.sort(queries);
    let first = 0;
    let group = 0;
    const answerOf = (query: number) => order[first + query] * width + group;
    for (let number = 0, done = 0; first < order.length; number++) {
      const end = starts[number + 1];
      if (first === end) continue;
      const sources = this.plans[number] ?? (yield* this.plan(number, queries, order[first]));
      for (const step = end - first < FEWEST_IN_BATCH ? 1 : end - first; first < end; first += step) {
        const some = this.select(queries, order, first, step);
        for (group = 0; group < width; group++) {
          yield* visit(sources[group], some, answerOf);
          if (++done % 32 === 0) yield;
        }
      }
    }
  }

  /** The queries in the order of their cases, which is also the order of the plans in memory. */
  private *sort(queries: Queries): Steps<{ order: Int32Array; starts: Int32Array }> {
    const { names, numbers } = this;
    if (numbers.size > MOST_KEPT) {
      numbers.clear();
      this.forgetPlans();
    }
    const cases = new Int32Array(countOf(queries));
    yield* forEach(cases.length, (query) => {
      const first = this.cellOf(queries, query, names[0]);
      // A lone cell is its own key, unless it could pass for a list of cells.
      const isPlain = names.length === 1 && (typeof first === 'string' ? first[0] !== '[' : typeof first !== 'object');
      const key = isPlain ? first : JSON.stringify(names.map((name) => this.cellOf(queries, query, name)));
      cases[query] = numbers.get(key) ?? numbers.set(key, numbers.size).size - 1;
    });
    const starts = new Int32Array(numbers.size + 2);
    for (let query = 0; query < cases.length; query++) starts[cases[query] + 2]++;
    for (let number = 2; number < starts.length; number++) starts[number] += starts[number - 1];
    const order = new Int32Array(cases.length);
    for (let query = 0; query < cases.length; query++) order[starts[cases[query] + 1]++] = query;
    return { order, starts };
  }

  private select(queries: Queries, order: Int32Array, first: number, count: number): Queries {
    if ('point' in queries) return queries;
    const geometry: Geometry = this.segments[0].table.geometry;
    const { points, except } = queries;
    if (count === 1) return { point: geometry.pointIn(points, order[first]), except: except && [except[order[first]]] };
    const members = Array.from(order.subarray(first, first + count));
    return {
      points: geometry.batch(members.map((query) => geometry.pointIn(points, query))),
      count,
      except: except && members.map((query) => except[query]),
    };
  }

  private cellOf({ cells }: Queries, query: number, name: string): Json {
    return cells?.(query, name, this.question.cellTypes?.get(name) ?? 'text') ?? null;
  }

  private forgetPlans(): void {
    this.plans = [];
    this.weight = 0;
  }

  private *plan(number: number, queries: Queries, query: number): Steps<Sources> {
    const { question, width } = this;
    const { groups, isSplit, keepsTies, indexBudget } = this.options;
    const filter =
      this.names.length > 0 ? question.filter?.bind((name) => this.cellOf(queries, query, name)) : question.filter;
    const target = targetIn(question);
    const sources: Sources = [];
    while (sources.length < width) sources.push([]);
    for (const [position, segment] of this.segments.entries()) {
      const { table } = segment;
      const isSelected = isSplit && table.geometry.recent === undefined;
      const matches = yield* Matches.of(segment, filter, target, !isSelected);
      const groupOf = groups && !isSelected ? yield* groups.reader(table) : undefined;
      if (isSelected) this.selections[position] ??= yield* (groups as Groups).selections(table);
      const selections = this.selections[position];
      const matchesOf = (group: number) => {
        if (selections) return matches.among(selections[group]);
        if (groupOf === undefined) return matches;
        return matches.where(isSplit ? (row) => groupOf(row) === group : (row) => groupOf(row) !== NO_GROUP);
      };
      yield* forEach(width, (group) =>
        sources[group].push(new SegmentSource(matchesOf(group), question, keepsTies, indexBudget)),
      );
      this.weight += width + (matches.test ? TEST_WEIGHT : 0);
    }
    if (this.weight > MOST_KEPT) this.forgetPlans();
    this.plans[number] = sources;
    return sources;
  }
}
