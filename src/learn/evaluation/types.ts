import type { PlaceMetric } from '../../search/options.ts';
import type { Label, Labels } from '../labels.ts';
import type { Values } from '../mean.ts';
import type { VoteRules } from '../rules.ts';
import type { Weighting } from '../weights.ts';

export interface EvaluateOptions<Points> {
  /** One k, or a list of them. 1 to 25 by default. Each is scored under each weighting. */
  k?: number | readonly number[];
  maxDistance?: number;
  metric?: PlaceMetric;
  /** Leaves out every row nearer than this to the one being scored. */
  buffer?: number;
  /** Leaves out every row of the group of the one being scored. A row whose group is null is alone in its own. */
  groups?: Labels;
  /** The points that you mean to label. Every setting is also scored at their distances, and `best` is chosen there. */
  queries?: Points;
  /** Also rank the rows by how likely their own label or value is to be a mistake. */
  suspects?: boolean;
  /** Also check what `uncertainty` would promise at the best setting against what happens. */
  calibration?: boolean;
  onProgress?: (done: number, total: number) => void;
}

export interface LabelOptions<Points, L extends Label> extends EvaluateOptions<Points>, VoteRules {
  /** Scores these rows instead of the index's own. */
  test?: { points: Points; labels: Labels<L> };
}

export interface ValueOptions<Points> extends EvaluateOptions<Points> {
  test?: { points: Points; values: Values };
}

export interface Setting {
  k: number;
  weights: Weighting;
}

export interface LabelScores {
  /** The right rows over all rows. A row with no answer is never right. */
  accuracy: number;
  /** Wilson's 95% interval. It takes rows as independent, so it is too narrow where neighbors err together. */
  interval: [low: number, high: number];
  /** The mean recall of the labels that the scored rows have. */
  balancedAccuracy: number;
  /** The mean F1 of the labels that the scored rows have or were given. */
  macroF1: number;
  /** The share of rows that got an answer. */
  coverage: number;
  /** The right rows over the answered ones. */
  accuracyWhenAnswered: number | null;
}

/** Over the rows that got an answer; null if there are none. */
export interface ValueScores {
  rmse: number | null;
  mae: number | null;
  r2: number | null;
  coverage: number;
}

/** The scored rows whose nearest voter lies past `from`, up to and including `to`. The band 0 to 0 is the same spot. */
export interface Band {
  from: number;
  to: number;
  rows: number;
  /** How many of `queries` lie this far from their nearest labeled row. */
  queries?: number;
}

export interface Spread {
  median: number;
  p90: number;
}

export interface RangeComparison {
  count: number;
  /** Of the distances from the queries to their nearest labeled rows. */
  distances: Spread;
  /** The share of queries that lie farther off than nine in ten of the scored rows did. A like set has 0.1. */
  beyond: number;
  /** Whether the score was earned at clearly shorter range than it will be used at. */
  isShorter: boolean;
}

/** What the queries will get. It is missing among lines and polygons, and with a single labeled row. */
export interface Expectation<Scores> {
  /** At the best setting. */
  expected: Setting & Scores;
  /** As `results`, but at the queries' distances, and the same for the baseline. */
  results: (Setting & Scores)[];
  baseline: Scores;
  /** The share of the queries that lie far beyond any distance that could be scored at. They will fare worse. */
  unmatched: number;
}

/** Trials in up to ten bins by the chance that was promised. `error` is the mean difference between the two, over the trials. */
export interface Reliability {
  error: number;
  bins: { trials: number; promised: number; actual: number }[];
}

export interface LabelCalibration {
  trials: number;
  probability: Reliability;
  /** The same for the winner's share of the vote. */
  confidence: Reliability;
}

/** The share of the trials whose range held the true value, and the mean width of their ranges. */
export interface RangeCheck {
  trials: number;
  held: number;
  width: number;
}

export interface ValueCalibration extends RangeCheck {
  byDistance: (Pick<Band, 'from' | 'to'> & RangeCheck)[];
}

interface Common<Scores, BandScores> {
  scheme: 'leave-one-out' | 'buffer' | 'group' | 'group and buffer' | 'test';
  /** How many labeled rows were scored. */
  rows: number;
  /** How many of them had no neighbor left. */
  unanswered: number;
  /** By rising k, and then uniform, distance and inverse-square. */
  results: (Setting & Scores)[];
  /** The simplest setting that the data can't tell from `top`: the smallest k, and then the first weighting. */
  best: Setting & Scores;
  /** The setting that scored highest. With `queries` and no `test`, both are chosen by the scores at their distances. */
  top: Setting & Scores;
  /** Of the distances to the nearest voter; null if no row had one. */
  distances: Spread | null;
  /** The best setting's score by distance to the nearest voter. */
  byDistance: (Band & BandScores)[];
  queries?: RangeComparison & Partial<Expectation<Scores>>;
  /** For each row of the index, or of the test set: the distance to its nearest voter. Infinity for none. */
  nearest: Float64Array;
  /** With `suspects`, for each such row: its rank among the likeliest mistakes, from 1, or 0 if it is not scored. */
  suspects?: Int32Array;
}

export interface LabelEvaluation<L extends Label = Label> extends Common<LabelScores, { accuracy: number | null }> {
  kind: 'labels';
  /** Always answering the commonest label of the index. */
  baseline: { label: L } & LabelScores;
  /** At the best setting, the commonest first. Precision or recall is null where nothing can be counted. */
  labels: { label: L; rows: number; precision: number | null; recall: number | null; f1: number }[];
  /** The cells that aren't 0, the largest first. `predicted` is null for no answer. */
  confusion: { actual: L; predicted: L | null; rows: number }[];
  /** At the best setting, for each row of the index, or of the test set. */
  predictions: (L | null)[];
  /** If it was asked for. Null where `uncertainty` can't be learned. */
  calibration?: LabelCalibration | null;
}

export interface ValueEvaluation extends Common<ValueScores, { rmse: number | null; mae: number | null }> {
  kind: 'values';
  /** Always answering the mean of the index's values. */
  baseline: { value: number } & ValueScores;
  /** The estimate less the true value, at the best setting, for each row of the index or of the test set. NaN for none. */
  errors: Float64Array;
  /** If it was asked for. Null where `uncertainty` can't be learned. */
  calibration?: ValueCalibration | null;
}

export type Evaluation = LabelEvaluation | ValueEvaluation;
