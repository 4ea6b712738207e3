// Which of an evaluation's scores the user asked about: at which distances, and in which measure.
import type { Evaluation, LabelScores, Setting, ValueScores } from '../learn/evaluation/types.ts';
import type { VoteRules } from '../learn/rules.ts';

export type Scores = LabelScores | ValueScores;

export interface Ranking {
  results: (Setting & Scores)[];
  best: Setting & Scores;
  top: Setting & Scores;
  baseline: Scores;
  /** Whether these are the scores at the queries' distances. */
  isExpected: boolean;
}

/** The scores that chose the best setting. */
export function rankingOf({ scheme, results, best, top, baseline, queries }: Evaluation): Ranking {
  const expected: Ranking['results'] | undefined = scheme === 'test' ? undefined : queries?.results;
  if (!expected) return { results, best, top, baseline, isExpected: false };
  const at = (setting: Setting) => expected[(results as Setting[]).indexOf(setting)];
  return { results: expected, best: at(best), top: at(top), baseline: queries?.baseline as Scores, isExpected: true };
}

/** What the user will get at the best setting, beside what the baseline would. */
export function outlookOf({ best, baseline, queries }: Evaluation): Pick<Ranking, 'best' | 'baseline' | 'isExpected'> {
  return { best: queries?.expected ?? best, baseline: queries?.baseline ?? baseline, isExpected: !!queries?.expected };
}

export type Measure = 'accuracy' | 'balancedAccuracy' | 'accuracyWhenAnswered' | 'macroF1' | keyof ValueScores;

/** The one that a verdict leads with. */
export function measureOf({ kind }: Evaluation, { classWeights, minConfidence }: VoteRules): Measure {
  if (kind === 'values') return 'mae';
  return classWeights === 'balanced' ? 'balancedAccuracy' : minConfidence ? 'accuracyWhenAnswered' : 'accuracy';
}

export const scoreIn = (scores: Scores, measure: Measure) => (scores as LabelScores & ValueScores)[measure];

export const MEASURES: Record<Measure, { name: string; meaning: string }> = {
  accuracy: { name: 'Accuracy', meaning: 'The share of rows that get the right label.' },
  balancedAccuracy: {
    name: 'Balanced accuracy',
    meaning: 'The share of rows that are right, taken for each label and averaged, so rare labels count fully.',
  },
  accuracyWhenAnswered: { name: 'Right when answered', meaning: 'The share of the answers that are right.' },
  macroF1: {
    name: 'Macro F1',
    meaning: 'An average over the labels. Each loses both for being missed and for being given wrongly.',
  },
  coverage: { name: 'Answered', meaning: 'The share of rows that get an answer.' },
  mae: { name: 'Average error', meaning: 'How far an estimate is from the true value, too high or too low.' },
  rmse: { name: 'RMSE', meaning: 'Root mean square error: an average error in which large misses count for more.' },
  r2: { name: 'R²', meaning: 'How much of the variation is explained: 1 is all of it, and 0 or less is none.' },
};

/** A label with fewer rows than this may score anything by chance. */
export const FEWEST_TO_JUDGE = 10;
