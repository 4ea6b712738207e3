// The library's classifier and regressor, which ask about an index of the caller's own.
import { checkValues } from '../core/options.ts';
import { finish, type Steps } from '../core/steps.ts';
import { NO_LABEL } from '../learn/ballot.ts';
import { codeLabels, type Label, type Labels } from '../learn/labels.ts';
import { toValues, type Values } from '../learn/mean.ts';
import { checkTargets, MODEL_OPTIONS, type ModelOptions, voterSearch } from '../learn/model.ts';
import { countLabels, VOTE_RULES, type VoteRules } from '../learn/rules.ts';
import { Means, needsTotals, type Tally, type Vote, type VoteOptions, Votes, voteRulesOf } from '../learn/tally.ts';
import type { TrainingSet } from '../learn/uncertainty/trials.ts';
import {
  learnUncertainty,
  type Uncertainty,
  type UncertaintyModel,
  uncertaintyAt,
  uncertaintyOf,
} from '../learn/uncertainty/uncertainty.ts';
import type { Neighbor, SearchOptions } from '../search/options.ts';
import type { SearchIndex, Visitor } from '../search/search-index.ts';
import { Collector, type Found, type Rows, type Source } from './answer.ts';
import type { Neighbors } from './neighbors.ts';
import { countOf, type Queries } from './question.ts';

export interface ClassifierOptions extends ModelOptions, VoteRules {}

export interface Prediction<L extends Label = Label> extends Vote<L> {
  /** With `uncertainty`: the chance that the label is right. Null where there is no label. */
  probability?: number | null;
  /** The rows that voted, nearest first. */
  neighbors: (Neighbor & { label: L })[];
}

export interface Predictions<L extends Label = Label> {
  labels: (L | null)[];
  confidences: Float64Array;
  /** With `uncertainty`. NaN where there is no label. */
  probabilities?: Float64Array;
  /** To each query's nearest voter; Infinity where there is none. */
  distances: Float64Array;
}

export interface Estimate {
  /** Null when no neighbor is in range, or none has any weight. */
  value: number | null;
  /** With `uncertainty`: a range that holds nine in ten true values. Null where there is no estimate. */
  low?: number | null;
  high?: number | null;
  /** The rows that were averaged, nearest first. */
  neighbors: (Neighbor & { value: number })[];
}

export interface Estimates {
  values: (number | null)[];
  /** With `uncertainty`. NaN where there is no estimate. */
  lows?: Float64Array;
  highs?: Float64Array;
  /** To each query's nearest voter; Infinity where there is none. */
  distances: Float64Array;
}

class IndexSource<Point, Points> implements Source<Point, Points>, Rows {
  readonly size: number;
  readonly visitsOnce = true;
  private model: UncertaintyModel | undefined;

  constructor(
    readonly index: SearchIndex<Point, Points>,
    private readonly options: SearchOptions,
    private readonly targets: Int32Array | Float64Array,
  ) {
    this.size = index.size;
  }

  rankOf(row: number): number {
    return row;
  }

  targetOf(row: number): number {
    return this.targets[row];
  }

  *search(queries: Queries<Point, Points>, k: number, visit: Visitor): Steps {
    const options = k > (this.options.k as number) ? { ...this.options, k } : this.options;
    if ('point' in queries) this.index.visitNearest(queries.point, options, undefined, visit);
    else this.index.forEachNearest(queries.points, options, visit);
    yield;
  }

  learn(kind: UncertaintyModel['kind'], newTally: TrainingSet['newTally']): void {
    const { index, targets, options } = this;
    this.model = finish(learnUncertainty(kind, { index, targets, search: options as TrainingSet['search'], newTally }));
  }

  /** Undefined unless it has learned. */
  uncertaintyOf({ signals }: Tally): Uncertainty | undefined {
    return this.model && signals && finish(uncertaintyOf(this.model, signals));
  }

  /** Tallies one point, and gives what `describe` makes of each neighbor. */
  answerOne<Described>(
    point: Point,
    tally: Tally,
    describe: (index: number, distance: number) => Described,
  ): Described[] {
    const found = this.answer({ point }, tally, true);
    const { counts, starts, rows, distances } = found.neighbors as Neighbors;
    const neighbors: Described[] = [];
    for (let i = starts[0]; i < starts[0] + counts[0]; i++) neighbors.push(describe(rows[i], distances[i]));
    return neighbors;
  }

  /** Tallies a batch, and gives each query's distance to its nearest voter. */
  answerMany(points: Points, count: number, tally: Tally): Float64Array {
    return this.answer({ points, count }, tally, false).nearest;
  }

  private answer(queries: Queries<Point, Points>, tally: Tally, keepsNeighbors: boolean): Found {
    const options = { k: this.options.k as number, tally, keepsNeighbors, hasTies: this.options.ties };
    const collector = new Collector<Point, Points>([this], countOf(queries), options);
    finish(collector.gather([this], queries, (query) => query));
    return finish(collector.conclude());
  }
}

/**
 * Labels a point by the vote of its nearest labeled rows. Rows with no label don't vote and don't use up k.
 * @example
 * const model = new KnnClassifier(GeoIndex.from(cities), cities.map((city) => city.country), { k: 5 });
 * model.predict({ lat: -22.5, lon: 17.1 }).label; // 'NA'
 */
export class KnnClassifier<Point, Points, L extends Label = Label> {
  private readonly names: L[];
  private readonly source: IndexSource<Point, Points>;
  private readonly rules: VoteOptions;

  constructor(index: SearchIndex<Point, Points>, labels: Labels<L>, options: ClassifierOptions = {}) {
    checkTargets(index, labels, 'labels');
    const coded = codeLabels(labels);
    const { names, codes } = coded;
    const canVote = codes.includes(NO_LABEL) ? (row: number) => codes[row] !== NO_LABEL : undefined;
    this.source = new IndexSource(
      index,
      voterSearch(index, options, canVote, [...MODEL_OPTIONS, ...Object.keys(VOTE_RULES)]),
      codes,
    );
    checkValues(VOTE_RULES, options);
    const counts = needsTotals(options) ? countLabels(coded, options.filter) : undefined;
    const totals = counts && {
      of: (code: number) => counts[code],
      total: counts.reduce((sum, count) => sum + count, 0),
    };
    this.names = names;
    this.rules = voteRulesOf(options, totals);
    if (options.uncertainty)
      this.source.learn('labels', (count) => new Votes(count, { ...this.rules, minConfidence: undefined }));
  }

  predict(point: Point): Prediction<L> {
    const { names, source } = this;
    const votes = new Votes(1, { ...this.rules, keepsShares: true });
    const neighbors = source.answerOne(point, votes, (index, distance) => ({
      index,
      distance,
      label: names[source.targetOf(index)],
    }));
    const uncertainty = source.uncertaintyOf(votes);
    return Object.assign(votes.at(0, names), uncertainty && uncertaintyAt(uncertainty, 0), { neighbors });
  }

  /** `predict` for many points at once, several times faster, in query order. */
  predictMany(points: Points): Predictions<L> {
    const count = this.source.index.count(points);
    const votes = new Votes(count, this.rules);
    const distances = this.source.answerMany(points, count, votes);
    const { winners, confidences } = votes;
    const labels: (L | null)[] = new Array(count);
    for (let query = 0; query < count; query++)
      labels[query] = winners[query] === NO_LABEL ? null : this.names[winners[query]];
    return { labels, confidences, distances, ...this.source.uncertaintyOf(votes) };
  }
}

/**
 * Estimates a number at a point as the mean of its nearest rows. Rows with no value don't use up k.
 * @example
 * const model = new KnnRegressor(GeoIndex.from(wells), depths, { k: 8, weights: 'distance' });
 * model.predict({ lat: 52.1, lon: 5.2 }).value;
 */
export class KnnRegressor<Point, Points> {
  private readonly source: IndexSource<Point, Points>;
  private readonly newMeans: (count: number) => Means;

  constructor(index: SearchIndex<Point, Points>, values: Values, options: ModelOptions = {}) {
    checkTargets(index, values, 'values');
    const checked = toValues(values);
    const canVote = checked.includes(Number.NaN) ? (row: number) => !Number.isNaN(checked[row]) : undefined;
    this.source = new IndexSource(index, voterSearch(index, options, canVote), checked);
    const { weights, uncertainty } = options;
    this.newMeans = (count) => new Means(count, weights, uncertainty);
    if (uncertainty) this.source.learn('values', this.newMeans);
  }

  predict(point: Point): Estimate {
    const { source } = this;
    const means = this.newMeans(1);
    const neighbors = source.answerOne(point, means, (index, distance) => ({
      index,
      distance,
      value: source.targetOf(index),
    }));
    const uncertainty = source.uncertaintyOf(means);
    return { value: means.at(0), ...(uncertainty && uncertaintyAt(uncertainty, 0)), neighbors };
  }

  /** `predict` for many points at once, several times faster, in query order. */
  predictMany(points: Points): Estimates {
    const count = this.source.index.count(points);
    const means = this.newMeans(count);
    const distances = this.source.answerMany(points, count, means);
    return {
      values: Array.from(means.values, (_, query) => means.at(query)),
      distances,
      ...this.source.uncertaintyOf(means),
    };
  }
}
