// The labels and their confusions, cut to a size that a page can hold. What is cut has the fewest mistakes.
import type { LabelEvaluation } from '../learn/evaluation/types.ts';
import type { Label } from '../learn/labels.ts';
import { shorten } from './html.ts';

const MAX_MATRIX_LABELS = 300;
const MAX_LISTED_LABELS = 2000;
/** Up to this many labels are drawn at once, with their counts. */
export const WINDOW_LABELS = 30;

/** Columns that are no label. */
export const OTHER = -1;
export const NO_ANSWER = -2;

export type Cell = [actual: number, predicted: number, rows: number];

export interface Matrix {
  labels: { name: string; rows: number }[];
  /** By place in `labels`. */
  cells: Cell[];
}

export type LabelScore = LabelEvaluation<string>['labels'][number];

/** The labels that take part in the most mistakes, as the truth or as the answer, in the order they came in. */
function mostMistaken({ labels, confusion }: LabelEvaluation, limit: number) {
  const mistakes = new Map<Label | null, number>();
  for (const { actual, predicted, rows } of confusion) {
    if (actual === predicted) continue;
    for (const label of [actual, predicted]) mistakes.set(label, (mistakes.get(label) ?? 0) + rows);
  }
  const worst = labels.toSorted((a, b) => (mistakes.get(b.label) ?? 0) - (mistakes.get(a.label) ?? 0));
  const kept = new Set(worst.slice(0, limit));
  return labels.filter((label) => kept.has(label));
}

/** Chains labels from the largest confusion down, so that a window on the diagonal holds most of its rows' mistakes. */
function byConfusion(labels: Label[], confusion: LabelEvaluation['confusion']): Label[] {
  const chains = new Map<Label | null, Label[]>(labels.map((label) => [label, [label]]));
  for (const { actual, predicted } of confusion) {
    const [first, second] = [chains.get(actual), chains.get(predicted)];
    if (!first || !second || first === second) continue;
    if (first.indexOf(actual) < (first.length - 1) / 2) first.reverse();
    if (second.indexOf(predicted as Label) > (second.length - 1) / 2) second.reverse();
    first.push(...second);
    for (const label of second) chains.set(label, first);
  }
  return [...new Set(chains.values())].sort((a, b) => b.length - a.length).flat();
}

export function matrixOf(evaluation: LabelEvaluation): Matrix {
  const sizes = new Map(mostMistaken(evaluation, MAX_MATRIX_LABELS).map(({ label, rows }) => [label, rows]));
  const order =
    sizes.size > WINDOW_LABELS
      ? byConfusion([...sizes.keys()], evaluation.confusion)
      : [...sizes.keys()].sort((a, b) => String(a).localeCompare(String(b), 'en', { numeric: true }));
  const places = new Map(order.map((label, place) => [label, place]));
  const cells = new Map<string, Cell>();
  for (const { actual, predicted, rows } of evaluation.confusion) {
    const row = places.get(actual);
    if (row === undefined) continue;
    const column = predicted === null ? NO_ANSWER : (places.get(predicted) ?? OTHER);
    const key = `${row} ${column}`;
    cells.set(key, [row, column, rows + (cells.get(key)?.[2] ?? 0)]);
  }
  return {
    labels: order.map((label) => ({ name: shorten(label), rows: sizes.get(label) as number })),
    cells: [...cells.values()],
  };
}

export const listLabels = (evaluation: LabelEvaluation): LabelScore[] =>
  mostMistaken(evaluation, MAX_LISTED_LABELS).map((scores) => ({ ...scores, label: shorten(scores.label) }));
