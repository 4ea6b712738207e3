// How far to trust each answer, learned from the places alone.
import type { Steps } from '../../core/steps.ts';
import { type IntervalModel, type Intervals, intervalsOf, learnInterval } from './interval.ts';
import { learnProbability, type ProbabilityModel, probabilitiesOf } from './probability.ts';
import { runTrials, type TrainingSet } from './trials.ts';

/** Plain data, which can be posted to a worker. */
export type UncertaintyModel = ProbabilityModel | IntervalModel;

/** By answer, and NaN where there is none: the chance that a label is right, or a 90% range for an estimate. */
export interface Uncertainty extends Partial<Intervals> {
  probabilities?: Float64Array;
}

export function* learnUncertainty(kind: UncertaintyModel['kind'], training: TrainingSet): Steps<UncertaintyModel> {
  const trials = yield* runTrials(training);
  return yield* kind === 'labels' ? learnProbability(trials) : learnInterval(trials);
}

export function* uncertaintyOf(model: UncertaintyModel, signals: Float64Array): Steps<Uncertainty> {
  return model.kind === 'labels'
    ? { probabilities: yield* probabilitiesOf(model, signals) }
    : yield* intervalsOf(model, signals);
}

const orNull = (number: number) => (Number.isNaN(number) ? null : number);

/** One answer's, as the members of an object. */
export function uncertaintyAt({ probabilities, lows, highs }: Uncertainty, answer: number) {
  if (probabilities) return { probability: orNull(probabilities[answer]) };
  return { low: orNull((lows as Float64Array)[answer]), high: orNull((highs as Float64Array)[answer]) };
}
