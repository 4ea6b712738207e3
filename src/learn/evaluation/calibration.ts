// Checks what `uncertainty` promises against what happens. A model is never checked on a part of the map that it was
// fitted to: the map is cut into blocks, which are dealt into folds, and each fold is judged by a model of the others.
import { InputError } from '../../core/errors.ts';
import { finish } from '../../core/steps.ts';
import { learnInterval } from '../uncertainty/interval.ts';
import { learnProbability } from '../uncertainty/probability.ts';
import { NEAREST, SIGNALS, VOTE_SHARE } from '../uncertainty/signals.ts';
import { runTrials, type TrainingSet, type Trials } from '../uncertainty/trials.ts';
import { type UncertaintyModel, uncertaintyOf } from '../uncertainty/uncertainty.ts';
import type { Matching } from './matching.ts';
import { Quantiles } from './quantiles.ts';
import { edgesFor } from './range.ts';
import type { LabelCalibration, Reliability, ValueCalibration } from './types.ts';

const FOLDS = 5;
const BLOCKS = 20;
const BINS = 10;

const meanOf = <Item>(items: Item[], numberOf: (item: Item) => number) =>
  items.reduce((sum, item) => sum + numberOf(item) / items.length, 0);
const shareOf = <Item>(items: Item[], holds: (item: Item) => boolean) => items.filter(holds).length / items.length;

function select({ signals, outcomes, positions }: Trials, isKept: (position: number) => boolean): Trials {
  return {
    signals: signals.filter((_, at) => isKept(positions[Math.floor(at / SIGNALS)])),
    outcomes: outcomes.filter((_, trial) => isKept(positions[trial])),
    positions: positions.filter(isKept),
  };
}

/** Each checked trial with what was promised for it. None if there is too little to learn from. */
function crossCheck(kind: UncertaintyModel['kind'], training: TrainingSet, matching: Matching | undefined) {
  let fitted: Trials;
  let checked: Trials;
  try {
    fitted = finish(runTrials(training));
    checked = matching ? finish(runTrials({ ...training, index: matching.index }, matching.gaps)) : fitted;
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
  const sorted = fitted.positions.toSorted();
  const starts = Array.from({ length: BLOCKS }, (_, block) => sorted[Math.floor((block * sorted.length) / BLOCKS)]);
  const folds = new Int8Array(training.index.size);
  for (const [block, start] of starts.entries()) folds.fill(block % FOLDS, start, starts[block + 1]);

  return Array.from({ length: FOLDS }, (_, fold) => {
    const others = select(fitted, (position) => folds[position] !== fold);
    const { signals, outcomes } = select(checked, (position) => folds[position] === fold);
    const model = finish<UncertaintyModel>(kind === 'labels' ? learnProbability(others) : learnInterval(others));
    const { probabilities = [], lows = [], highs = [] } = finish(uncertaintyOf(model, signals));
    return Array.from(outcomes, (outcome, trial) => ({
      outcome,
      distance: signals[SIGNALS * trial + NEAREST],
      confidence: signals[SIGNALS * trial + VOTE_SHARE],
      probability: probabilities[trial],
      low: lows[trial],
      high: highs[trial],
    }));
  }).flat();
}

export function calibrateLabels(training: TrainingSet, matching: Matching | undefined): LabelCalibration | null {
  const trials = crossCheck('labels', training, matching);
  function reliabilityOf(promise: 'probability' | 'confidence'): Reliability {
    const bins = Array.from({ length: BINS }, (_, bin) =>
      trials.filter((trial) => Math.min(BINS - 1, Math.floor(BINS * trial[promise])) === bin),
    )
      .filter((some) => some.length > 0)
      .map((some) => ({
        trials: some.length,
        promised: meanOf(some, (trial) => trial[promise]),
        actual: shareOf(some, ({ outcome }) => outcome === 1),
      }));
    const error = bins.reduce((sum, bin) => sum + bin.trials * Math.abs(bin.promised - bin.actual), 0) / trials.length;
    return { error, bins };
  }
  if (trials.length === 0) return null;
  return { trials: trials.length, probability: reliabilityOf('probability'), confidence: reliabilityOf('confidence') };
}

export function calibrateValues(training: TrainingSet, matching: Matching | undefined): ValueCalibration | null {
  const trials = crossCheck('values', training, matching);
  if (trials.length === 0) return null;
  const sumUp = (some: typeof trials) => ({
    trials: some.length,
    held: shareOf(some, ({ low, outcome, high }) => low <= outcome && outcome <= high),
    width: meanOf(some, ({ low, high }) => high - low),
  });
  const edges = edgesFor([new Quantiles(Float64Array.from(trials, ({ distance }) => distance))]);
  const byDistance = edges.flatMap((to, band) => {
    const some = trials.filter(({ distance }) => distance > (edges[band - 1] ?? -1) && distance <= to);
    return some.length > 0 ? { from: edges[band - 1] ?? 0, to, ...sumUp(some) } : [];
  });
  return { ...sumUp(trials), byDistance };
}
