import type { Neighbor, SearchOptions } from '../search/options.ts';
import type { SearchIndex } from '../search/search-index.ts';
import { Ballot, NO_LABEL } from './ballot.ts';
import { type CodedLabels, codeLabels, type Label, type Labels } from './labels.ts';
import { checkTargets, MODEL_OPTIONS, type ModelOptions, voterSearch } from './model.ts';
import { checkVoteRules, classFactors, isConfident, VOTE_RULES, type VoteRules } from './rules.ts';
import { Weigher, type Weights } from './weights.ts';

export interface ClassifierOptions extends ModelOptions, VoteRules {}

export interface Vote<L extends Label = Label> {
  /** Null when no neighbor is in range, none has any weight, or the winner falls short of `minConfidence`. */
  label: L | null;
  /** The winner's share of the weight, from 0 to 1. */
  confidence: number;
  /** Whether another label had as much weight. The tied label with the nearest member wins. */
  tie: boolean;
  /** The winner first. */
  votes: { label: L; share: number }[];
}

export interface Prediction<L extends Label = Label> extends Vote<L> {
  /** The rows that voted, nearest first. */
  neighbors: (Neighbor & { label: L })[];
}

export interface Predictions<L extends Label = Label> {
  labels: (L | null)[];
  confidences: Float64Array;
  /** To each query's nearest voter; Infinity where there is none. */
  distances: Float64Array;
}

/** The vote among neighbors that are already found, nearest first. `factorOf` is a label's class weight. */
export function vote<L extends Label>(
  neighbors: Prediction<L>['neighbors'],
  { weights = 'uniform', minConfidence }: Pick<ClassifierOptions, 'weights' | 'minConfidence'>,
  factorOf: (neighbor: Prediction<L>['neighbors'][number]) => number = () => 1,
): Vote<L> {
  const { names, codes } = codeLabels(neighbors.map(({ label }) => label));
  const weighed = new Weigher(weights).weighNeighbors(neighbors);
  const ballot = new Ballot(names.length);
  for (let i = 0; i < codes.length; i++) ballot.add(codes[i], weighed[i] * factorOf(neighbors[i]));
  return {
    label: isConfident(ballot, minConfidence) ? names[ballot.winner] : null,
    confidence: ballot.confidence,
    tie: ballot.isTie,
    votes: ballot.shares().map(({ code, share }) => ({ label: names[code], share })),
  };
}

/**
 * Labels a point by the vote of its nearest labeled rows. Rows with no label don't vote and don't use up k.
 * @example
 * const model = new KnnClassifier(GeoIndex.from(cities), cities.map((city) => city.country), { k: 5 });
 * model.predict({ lat: -22.5, lon: 17.1 }).label; // 'NA'
 */
export class KnnClassifier<Point, Points, L extends Label = Label> {
  private readonly labels: CodedLabels<L>;
  private readonly search: SearchOptions;
  private readonly rules: { weights: Weights; minConfidence?: number };
  private readonly factors: Float64Array;

  constructor(
    private readonly index: SearchIndex<Point, Points>,
    labels: Labels<L>,
    options: ClassifierOptions = {},
  ) {
    checkTargets(index, labels, 'labels');
    this.labels = codeLabels(labels);
    const { codes } = this.labels;
    const canVote = codes.includes(NO_LABEL) ? (row: number) => codes[row] !== NO_LABEL : undefined;
    this.search = voterSearch(options, canVote, [...MODEL_OPTIONS, ...VOTE_RULES]);
    checkVoteRules(options);
    this.rules = { weights: options.weights ?? 'uniform', minConfidence: options.minConfidence };
    this.factors = classFactors(this.labels, options.classWeights, options.filter);
  }

  predict(point: Point): Prediction<L> {
    const { names, codes } = this.labels;
    const neighbors = this.index
      .nearest(point, this.search)
      .map(({ index, distance }) => ({ index, distance, label: names[codes[index]] }));
    const { label, confidence, tie, votes } = vote(neighbors, this.rules, ({ index }) => this.factors[codes[index]]);
    return { label, confidence, tie, votes, neighbors };
  }

  /** `predict` for many points at once, several times faster, in query order. */
  predictMany(points: Points): Predictions<L> {
    const { names, codes } = this.labels;
    const count = this.index.count(points);
    const winners = new Int32Array(count);
    const confidences = new Float64Array(count);
    const nearest = new Float64Array(count);
    const ballot = new Ballot(names.length);
    const weigher = new Weigher(this.rules.weights);
    const { factors } = this;
    this.index.forEachNearest(points, this.search, (query, rows, distances, found) => {
      const weights = weigher.weigh(rows, distances, found);
      ballot.clear();
      for (let i = 0; i < found; i++) ballot.add(codes[rows[i]], weights[i] * factors[codes[rows[i]]]);
      winners[query] = isConfident(ballot, this.rules.minConfidence) ? ballot.winner : NO_LABEL;
      confidences[query] = ballot.confidence;
      nearest[query] = found > 0 ? distances[0] : Infinity;
    });
    const labels: (L | null)[] = new Array(count);
    for (let query = 0; query < count; query++)
      labels[query] = winners[query] === NO_LABEL ? null : names[winners[query]];
    return { labels, confidences, distances: nearest };
  }
}
