// What the neighbors of each query come to: a vote between their labels, or the mean of their values.
import { withRoom } from '../core/arrays.ts';
import { Ballot, NO_LABEL } from './ballot.ts';
import { Mean } from './mean.ts';
import { isConfident, type VoteRules } from './rules.ts';
import { ANSWER, noSignals, readLabelSignals, readValueSignals, SIGNALS, VOTE_SHARE } from './uncertainty/signals.ts';
import { Weigher, type Weights } from './weights.ts';

export interface Tally {
  /** Takes one query's `count` neighbors, nearest first. A target is a label's code, or a value. */
  add(query: number, targets: Float64Array, rows: Int32Array, distances: Float64Array, count: number): void;
  /** Follows `add` where rows that were not tallied are as near as the last that was. `count` includes both kinds. */
  addTies?(query: number, targets: Float64Array, count: number): void;
  /** Set if it keeps signals (see uncertainty/signals.ts). `addSignals` then follows `add`, with more neighbors. */
  readonly signals: Float64Array | undefined;
  addSignals(query: number, targets: Float64Array, distances: Float64Array, count: number): void;
}

export interface VoteOptions {
  weights?: Weights;
  minConfidence?: number;
  /** What a vote for a label is multiplied by. */
  factorOf?: (code: number) => number;
  keepsShares?: boolean;
  /** The share of the places that have a label. With it, signals are kept. */
  baseRateOf?: (code: number) => number;
}

/** How many of the places that may vote have a label, and how many have any. */
export interface LabelTotals {
  of(code: number): number;
  total: number;
}

type VoteChoices = VoteRules & { weights?: Weights; uncertainty?: boolean };

export const needsTotals = ({ classWeights, uncertainty }: VoteChoices) =>
  classWeights === 'balanced' || uncertainty === true;

/** `totals` may be left out unless the choices need them. */
export function voteRulesOf(choices: VoteChoices, totals?: LabelTotals, keepsShares = false): VoteOptions {
  const { weights, minConfidence, classWeights, uncertainty } = choices;
  return {
    weights,
    minConfidence,
    keepsShares,
    factorOf: totals && classWeights === 'balanced' ? (code) => 1 / totals.of(code) : undefined,
    baseRateOf: totals && uncertainty ? (code) => totals.of(code) / totals.total : undefined,
  };
}

/** By query. */
export class Votes implements Tally {
  /** NO_LABEL where no neighbor had any weight, or the winner fell short of `minConfidence`. */
  readonly winners: Int32Array;
  readonly confidences: Float64Array;
  readonly ties: Uint8Array;
  /** With `keepsShares`: from `shareStarts[query]`, a count and then that many codes, each followed by its share. */
  readonly shares: number[] = [];
  readonly shareStarts: Int32Array;
  /** By code, where the shares end that all unanimous votes for it have in common. */
  private unanimousEnds = new Int32Array(0);
  readonly signals: Float64Array | undefined;
  private readonly ballot = new Ballot();
  private readonly weigher: Weigher;
  /** Whether the nearest always has some weight, so that a unanimous vote needs no count. */
  private readonly isPlain: boolean;

  constructor(
    queries: number,
    private readonly options: VoteOptions,
  ) {
    this.winners = new Int32Array(queries);
    this.confidences = new Float64Array(queries);
    this.ties = new Uint8Array(queries);
    this.shareStarts = new Int32Array(options.keepsShares ? queries : 0);
    this.signals = options.baseRateOf && noSignals(queries);
    this.weigher = new Weigher(options.weights ?? 'uniform');
    this.isPlain = typeof options.weights !== 'function' && !options.factorOf;
  }

  add(query: number, codes: Float64Array, rows: Int32Array, distances: Float64Array, count: number): void {
    let agreeing = 0;
    while (agreeing < count && codes[agreeing] === codes[0]) agreeing++;
    if (this.isPlain && count > 0 && agreeing === count) {
      this.winners[query] = codes[0];
      this.confidences[query] = 1;
      this.ties[query] = 0;
      if (this.options.keepsShares) this.shareStarts[query] = this.unanimousShares(codes[0] | 0);
    } else this.count(query, codes, rows, distances, count);
  }

  addTies(query: number, codes: Float64Array, count: number): void {
    for (let i = 1; i < count; i++) if (codes[i] !== codes[0]) this.ties[query] = 1;
  }

  addSignals(query: number, codes: Float64Array, distances: Float64Array, count: number): void {
    const signals = this.signals as Float64Array;
    const winner = this.winners[query];
    if (winner === NO_LABEL) return;
    readLabelSignals(signals, SIGNALS * query, winner, codes, distances, count);
    signals[SIGNALS * query + VOTE_SHARE] = this.confidences[query];
    signals[SIGNALS * query + ANSWER] = this.options.baseRateOf?.(winner) as number;
  }

  private unanimousShares(code: number): number {
    this.unanimousEnds = withRoom(this.unanimousEnds, code + 1);
    this.unanimousEnds[code] ||= this.shares.push(1, code, 1);
    return this.unanimousEnds[code] - 3;
  }

  private count(query: number, codes: Float64Array, rows: Int32Array, distances: Float64Array, count: number): void {
    const { ballot } = this;
    const { factorOf, minConfidence, keepsShares } = this.options;
    const weights = this.weigher.weigh(rows, distances, count);
    ballot.clear();
    for (let i = 0; i < count; i++) {
      const code = codes[i] | 0;
      ballot.add(code, factorOf ? weights[i] * factorOf(code) : weights[i]);
    }
    this.winners[query] = isConfident(ballot, minConfidence) ? ballot.winner : NO_LABEL;
    this.confidences[query] = ballot.confidence;
    this.ties[query] = +ballot.isTie;
    if (!keepsShares) return;
    this.shareStarts[query] = this.shares.length;
    ballot.appendShares(this.shares);
  }

  /** One query's vote as an object. It needs `keepsShares`. */
  at<Label>(query: number, names: readonly Label[]): Vote<Label> {
    const { shares } = this;
    const start = this.shareStarts[query];
    const votes: Vote<Label>['votes'] = [];
    for (let i = 0; i < shares[start]; i++)
      votes.push({ label: names[shares[start + 2 * i + 1]], share: shares[start + 2 * i + 2] });
    const winner = this.winners[query];
    const label = winner === NO_LABEL ? null : names[winner];
    return { label, confidence: this.confidences[query], tie: this.ties[query] === 1, votes };
  }
}

export interface Vote<Label> {
  /** Null when no neighbor is in range, none has any weight, or the winner falls short of `minConfidence`. */
  label: Label | null;
  /** The winner's share of the weight, from 0 to 1. */
  confidence: number;
  /** Whether another label had as much weight. The tied label with the nearest member wins. */
  tie: boolean;
  /** The winner first. */
  votes: { label: Label; share: number }[];
}

export class Means implements Tally {
  /** By query. NaN where no neighbor had any weight. */
  readonly values: Float64Array;
  readonly signals: Float64Array | undefined;
  private readonly mean = new Mean();
  private readonly weigher: Weigher;

  constructor(queries: number, weights: Weights = 'uniform', keepsSignals = false) {
    this.signals = keepsSignals ? noSignals(queries) : undefined;
    this.values = new Float64Array(queries);
    this.weigher = new Weigher(weights);
  }

  add(query: number, values: Float64Array, rows: Int32Array, distances: Float64Array, count: number): void {
    const { mean } = this;
    const weights = this.weigher.weigh(rows, distances, count);
    mean.clear();
    for (let i = 0; i < count; i++) mean.add(values[i], weights[i]);
    this.values[query] = mean.value;
  }

  addSignals(query: number, values: Float64Array, distances: Float64Array, count: number): void {
    const estimate = this.values[query];
    if (!Number.isNaN(estimate))
      readValueSignals(this.signals as Float64Array, SIGNALS * query, estimate, values, distances, count);
  }

  at(query: number): number | null {
    return Number.isNaN(this.values[query]) ? null : this.values[query];
  }
}
