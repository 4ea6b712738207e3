// What every setting says of each row's label. Most rows are *steady*: the nearest voter's label wins at every k and
// under each weighting, so they need no vote and keep one answer. Only the others get a line of the table.
import { Ballot, NO_LABEL } from '../ballot.ts';
import { isConfident } from '../rules.ts';
import { WEIGHTINGS, Weigher } from '../weights.ts';
import type { Losses } from './choose.ts';
import type { Scorer } from './scoring.ts';

export interface LabelRules {
  /** The label of each row of the index, and of each that is scored. */
  codes: Int32Array;
  truths: Int32Array;
  /** By label: what a vote for it is multiplied by, and what it costs to miss it. */
  factors: Float64Array;
  missCosts: Float64Array;
  minConfidence: number;
}

/** For each label: how many rows were given it, and how many of those have it. */
interface Counts {
  given: Float64Array;
  right: Float64Array;
}

/** The mark of a row that is not steady. */
const VARIED = -2;
const WAYS = WEIGHTINGS.length;

export class LabelScorer implements Scorer, Losses {
  readonly totals: Float64Array;
  /** By scored row: its one answer, or VARIED. */
  private readonly answers: Int32Array;
  private scored = 0;
  /** A line for each varied row: its truth, then each setting's answer. Pages past `used` take no memory. */
  private readonly table: Int32Array;
  private used = 0;
  private readonly steady: Counts;
  /** Whether votes count alike and any lead wins. */
  private readonly isPlain: boolean;
  private readonly ballot = new Ballot();
  private readonly weighers = WEIGHTINGS.map((weights) => new Weigher(weights));

  constructor(
    private readonly rules: LabelRules,
    private readonly ks: Int32Array,
    rows: number,
  ) {
    const { factors, minConfidence } = rules;
    this.totals = new Float64Array(WAYS * ks.length);
    this.answers = new Int32Array(rows);
    this.table = new Int32Array(rows * (1 + this.totals.length));
    this.steady = { given: new Float64Array(factors.length), right: new Float64Array(factors.length) };
    this.isPlain = minConfidence === 0 && factors.every((factor) => factor === 1);
  }

  add(row: number, voters: Int32Array, distances: Float64Array, count: number): void {
    const truth = this.rules.truths[row];
    const answer = count === 0 ? NO_LABEL : this.steadyAnswer(voters, count);
    this.answers[this.scored++] = answer;
    if (answer === VARIED) {
      this.vote(truth, voters, distances, count);
      return;
    }
    if (answer !== NO_LABEL) this.steady.given[answer]++;
    if (answer === truth) this.steady.right[answer]++;
    else {
      const { totals } = this;
      const loss = this.loss(truth, answer);
      for (let setting = 0; setting < totals.length; setting++) totals[setting] += loss;
    }
  }

  /** By setting. */
  counts(): Counts[] {
    const { table, steady, used } = this;
    const width = this.totals.length;
    // Each first holds only how it differs from the k before, since a winner changes at few k.
    const counts = Array.from(this.totals, () => ({
      given: new Float64Array(steady.given.length),
      right: new Float64Array(steady.given.length),
    }));
    for (let line = 0; line < used; line += 1 + width) {
      const truth = table[line];
      for (let setting = 0; setting < width; setting++) {
        const answer = table[line + 1 + setting];
        const before = setting < WAYS ? NO_LABEL : table[line + 1 + setting - WAYS];
        if (answer === before) continue;
        const { given, right } = counts[setting];
        if (answer !== NO_LABEL) given[answer]++;
        if (before !== NO_LABEL) given[before]--;
        right[truth] += +(answer === truth) - +(before === truth);
      }
    }
    counts.forEach(({ given, right }, setting) => {
      const before = setting < WAYS ? steady : counts[setting - WAYS];
      for (let code = 0; code < given.length; code++) {
        given[code] += before.given[code];
        right[code] += before.right[code];
      }
    });
    return counts;
  }

  addSquaredDifferences(from: number, top: number, squares: Float64Array): void {
    const { table, used } = this;
    for (let line = 0; line < used; line += 1 + this.totals.length) {
      const truth = table[line];
      const topAnswer = table[line + 1 + top];
      const least = this.loss(truth, topAnswer);
      for (let setting = from; setting < top; setting++) {
        const answer = table[line + 1 + setting];
        if (answer === topAnswer) continue;
        const excess = this.loss(truth, answer) - least;
        squares[setting] += excess * excess;
      }
    }
  }

  /** By scored row. */
  answersAt(setting: number): Int32Array {
    const answers = this.answers.slice();
    for (let i = 0, line = 0; i < answers.length; i++) {
      if (answers[i] !== VARIED) continue;
      answers[i] = this.table[line + 1 + setting];
      line += 1 + this.totals.length;
    }
    return answers;
  }

  /**
   * The nearest voter's label, if it surely wins every vote. In a plain one it does if the other labels together never
   * outnumber it: each of their voters then pairs off with a nearer one of its own, and ties go to the nearest.
   */
  private steadyAnswer(voters: Int32Array, count: number): number {
    const { codes } = this.rules;
    const { isPlain } = this;
    const first = codes[voters[0]];
    for (let i = 1, lead = 1; i < count; i++) {
      if (codes[voters[i]] === first) lead++;
      else if (--lead < 0 || !isPlain) return VARIED;
      if (isPlain && lead >= count - 1 - i) break;
    }
    return first;
  }

  private vote(truth: number, voters: Int32Array, distances: Float64Array, count: number): void {
    const { ballot, ks, table, totals, used } = this;
    const { codes, factors, minConfidence } = this.rules;
    table[used] = truth;
    for (let way = 0; way < WAYS; way++) {
      const weights = this.weighers[way].weigh(voters, distances, count);
      ballot.clear();
      for (let i = 0, added = 0; i < ks.length; i++) {
        for (; added < ks[i] && added < count; added++) {
          const code = codes[voters[added]];
          ballot.add(code, weights[added] * factors[code]);
        }
        const answer = isConfident(ballot, minConfidence) ? ballot.winner : NO_LABEL;
        table[used + 1 + i * WAYS + way] = answer;
        totals[i * WAYS + way] += this.loss(truth, answer);
      }
    }
    this.used += 1 + totals.length;
  }

  /** A threshold of t is the right one for someone to whom no answer costs 1 − t of a wrong answer. */
  private loss(truth: number, answer: number): number {
    const { missCosts, minConfidence } = this.rules;
    return answer === truth ? 0 : missCosts[truth] * (answer === NO_LABEL ? 1 - minConfidence : 1);
  }
}
