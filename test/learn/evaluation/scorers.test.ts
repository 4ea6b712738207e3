import { expect, test } from 'vitest';
import { BallTree, evaluate } from '../../../src/index.ts';
import { Ballot, NO_LABEL } from '../../../src/learn/ballot.ts';
import { LabelScorer } from '../../../src/learn/evaluation/label-scorer.ts';
import { isConfident } from '../../../src/learn/rules.ts';
import { WEIGHTINGS, Weigher } from '../../../src/learn/weights.ts';
import { pick, seeded, times } from '../../support/generators.ts';

const CODES = [0, 1, 2];

test.each([
  { factors: [1, 1, 1], minConfidence: 0 },
  { factors: [1, 1, 1], minConfidence: 0.7 },
  { factors: [1, 1, 1], minConfidence: 1 },
  { factors: [0.1, 1, 0.3], minConfidence: 0 },
])('labels are scored as by a vote of its own for each setting: %o', ({ factors, minConfidence }) => {
  const random = seeded(4);
  const ks = [1, 2, 3, 5, 6];
  // Every order of three labels among up to six voters. Row i of the index has label i.
  const cases = times(7, (count) =>
    times(3 ** count, (order) => ({
      voters: Int32Array.from(times(count, (i) => Math.floor(order / 3 ** i) % 3)),
      distances: Float64Array.from(times(count, () => pick(random, [0, 1, 1, 1, 2, 1 + random()]))).sort(),
      truth: pick(random, CODES),
    })),
  ).flat();
  const truths = Int32Array.from(cases, ({ truth }) => truth);
  const weighing = { factors: Float64Array.from(factors), missCosts: Float64Array.from(factors), minConfidence };
  const scorer = new LabelScorer(
    { codes: Int32Array.from(CODES), truths, ...weighing },
    Int32Array.from(ks),
    cases.length,
  );
  for (const [row, { voters, distances }] of cases.entries()) scorer.add(row, voters, distances, voters.length);

  const vote = (k, rule) =>
    cases.map(({ voters, distances }) => {
      const weights = new Weigher(rule).weigh(voters, distances, voters.length);
      const ballot = new Ballot();
      for (const [i, code] of voters.slice(0, k).entries()) ballot.add(code, weights[i] * factors[code]);
      return isConfident(ballot, minConfidence) ? ballot.winner : NO_LABEL;
    });
  const answers = ks.flatMap((k) => WEIGHTINGS.map((rule) => vote(k, rule)));
  const losses = answers.map((given) =>
    given.map((code, row) => (code === truths[row] ? 0 : factors[truths[row]] * (code < 0 ? 1 - minConfidence : 1))),
  );
  const sum = (terms) => terms.reduce((a, b) => a + b, 0);
  const counts = scorer.counts();
  answers.forEach((given, setting) => {
    expect([...scorer.answersAt(setting)]).toEqual(given);
    const count = (passes) => CODES.map((code) => given.filter((it, row) => it === code && passes(it, row)).length);
    expect([...counts[setting].given]).toEqual(count(() => true));
    expect([...counts[setting].right]).toEqual(count((code, row) => code === truths[row]));
  });
  expect([...scorer.totals]).toEqual(losses.map(sum));
  const squares = new Float64Array(9);
  scorer.addSquaredDifferences(0, 9, squares);
  expect([...squares]).toEqual(losses.slice(0, 9).map((own) => sum(own.map((it, row) => (it - losses[9][row]) ** 2))));
});

test('a mean that overflows leaves its row unanswered at that setting alone', () => {
  const tree = BallTree.from([[0], [1], [50], [51]]);
  const held = { points: [[0], [50]], values: [1e308, 2] };
  const { results } = evaluate(tree, { values: [1e308, -1e308, 3, 5] }, { k: [1, 2], test: held });
  expect(results[1]).toMatchObject({ k: 1, coverage: 1, mae: 0.5 });
  expect(results[4]).toMatchObject({ k: 2, weights: 'distance', coverage: 0.5, mae: 1 });
});

test('a k far past the number of rows lets them all vote', () => {
  const { results } = evaluate(BallTree.from([[0], [1], [3]]), { values: [0, 2, 7] }, { k: [2, 2 ** 32] });
  expect(results[3]).toEqual({ ...results[0], k: 2 ** 32 });
});
