// An evaluation for a person at a terminal: a few short tables, and the verdict last, where the eye ends up.
import { printable, TerminalTable } from '../../io/write/terminal.ts';
import type { Evaluation, LabelEvaluation, LabelScores, ValueScores } from '../../learn/evaluation/types.ts';
import { FEWEST_TO_JUDGE, MEASURES, type Measure, rankingOf } from '../../report/measure.ts';
import { describeRange, verdictParagraphs } from '../../report/verdict.ts';
import {
  type Context,
  describeMatching,
  describeScheme,
  formatBand,
  formatCount,
  formatNumber,
  formatPercent,
} from '../../report/words.ts';

const SHOWN_KS = 6;
const WORST_LABELS = 5;
/** Labels that no row got right are listed beside those, up to this many. */
const LOST_LABELS = 15;
const WIDEST_PROSE = 100;

/** Figures carry signs such as %, so they are set to the right here. A label that looks like a number stays text. */
function table(names: string[], rows: string[][], isFigure: (column: number) => boolean, width: number): string {
  const all = [names, ...rows];
  const widths = names.map((_, at) => (isFigure(at) ? Math.max(...all.map((row) => row[at].length)) : 0));
  const [head, ...body] = all.map((row) => row.map((cell, at) => cell.padStart(widths[at])));
  const layout = new TerminalTable(head, body, width, { findNumbers: false });
  return (layout.head() + body.map((row) => layout.row(row)).join('')).trimEnd();
}

function wrap(text: string, width: number): string {
  const line = new RegExp(`(.{1,${Math.min(width, WIDEST_PROSE)}}|\\S+)(?: +|$)`, 'gu');
  return printable(text).replace(line, '$1\n').trimEnd();
}

/** A few k, closer together where they are small and the score moves fastest. */
function spreadKs(ks: number[]): number[] {
  if (ks.length <= SHOWN_KS) return ks;
  return Array.from({ length: SHOWN_KS }, (_, i) => ks[Math.max(i, Math.round(ks.length ** (i / (SHOWN_KS - 1))) - 1)]);
}

function scoreCells(scores: LabelScores | ValueScores): string[] {
  if ('rmse' in scores)
    return [
      formatNumber(scores.mae),
      formatNumber(scores.rmse),
      scores.r2?.toFixed(3).replace(/^-(0.000)$/, '$1') ?? formatNumber(null),
    ];
  return [formatPercent(scores.accuracy), formatPercent(scores.balancedAccuracy), formatPercent(scores.macroF1)];
}

function coverageCells(scores: LabelScores | ValueScores): string[] {
  return [scores.coverage, ...('accuracy' in scores ? [scores.accuracyWhenAnswered] : [])].map(formatPercent);
}

function settingsTable(evaluation: Evaluation, width: number): string {
  const { kind } = evaluation;
  const { results, best, top, baseline } = rankingOf(evaluation);
  const ks = [...new Set(results.map(({ k }) => k))];
  const shownKs = new Set([...spreadKs(ks), best.k, top.k]);
  // At k = 1 the weightings are all one.
  const shown = results.filter(({ k, weights }) => shownKs.has(k) && (k > 1 || weights === 'uniform'));
  const abstains = shown.some(({ coverage }) => coverage < 1);
  const cells = (scores: LabelScores | ValueScores) => [
    ...scoreCells(scores),
    ...(abstains ? coverageCells(scores) : []),
  ];
  const figures = kind === 'labels' ? ['accuracy', 'balanced', 'macro F1'] : ['average error', 'RMSE', 'R²'];
  const coverage = kind === 'labels' ? ['answered', 'right of them'] : ['answered'];
  const names = ['k', 'weights', ...figures, ...(abstains ? coverage : []), ''];
  const markOf = (result: unknown) =>
    best.coverage === 0 ? '' : result === best ? '← best' : result === top ? '← top score' : '';
  const rows = shown.map((result) => [String(result.k), result.weights, ...cells(result), markOf(result)]);
  rows.push([
    '',
    'baseline',
    ...cells(baseline),
    kind === 'labels' ? `always "${evaluation.baseline.label}"` : 'always the mean',
  ]);
  const terms: Measure[] = kind === 'labels' ? ['balancedAccuracy', 'macroF1'] : ['rmse', 'r2'];
  const key = terms.map((term) => wrap(`${MEASURES[term].name}. ${MEASURES[term].meaning}`, width));
  return `${table(names, rows, (at) => at !== 1 && at < names.length - 1, width)}\n\n${key.join('\n')}`;
}

function distanceTable({ kind, byDistance, queries }: Evaluation, { unit }: Context, width: number): string {
  const names = [
    'nearest place',
    'rows',
    ...(kind === 'labels' ? ['accuracy'] : ['average error', 'RMSE']),
    ...(queries ? ['queries'] : []),
  ];
  const rows = byDistance.map((band) => [
    formatBand(band, unit),
    formatCount(band.rows),
    ...('accuracy' in band ? [formatPercent(band.accuracy)] : [formatNumber(band.mae), formatNumber(band.rmse)]),
    ...(queries ? [formatCount(band.queries ?? 0)] : []),
  ]);
  return rows.length > 0 ? table(names, rows, (at) => at > 0, width) : '';
}

/** The labels that cost the score most, and those that no row got right. */
function labelsTable({ labels, confusion, best }: LabelEvaluation, { classWeights }: Context, width: number): string {
  const missing = labels
    .map((entry) => ({ ...entry, missed: Math.round(entry.rows * (1 - (entry.recall ?? 1))) }))
    .filter(({ missed }) => missed > 0)
    .sort((a, b) => (classWeights === 'balanced' && b.missed / b.rows - a.missed / a.rows) || b.missed - a.missed);
  if (missing.length === 0 || best.coverage === 0) return '';
  const lost = missing.slice(WORST_LABELS).filter(({ recall }) => recall === 0);
  const rows = [...missing.slice(0, WORST_LABELS), ...lost.slice(0, LOST_LABELS)].map(
    ({ label, rows, missed, recall }) => [
      String(label),
      formatCount(rows),
      formatCount(missed),
      formatPercent(recall),
      String(
        confusion.find(({ actual, predicted }) => actual === label && predicted !== label)?.predicted ?? '(no answer)',
      ),
      rows < FEWEST_TO_JUDGE ? 'too few rows to judge' : '',
    ],
  );
  const more =
    lost.length > LOST_LABELS ? `\nand ${formatCount(lost.length - LOST_LABELS)} more with no row right` : '';
  return (
    table(['most missed', 'rows', 'missed', 'right', 'taken for', ''], rows, (at) => at > 0 && at < 4, width) + more
  );
}

/** The command is never wrapped, so that it can be pasted. */
export function conclusion(
  evaluation: Evaluation,
  context: Context,
  command: string | null,
  width = WIDEST_PROSE,
): string {
  const paragraphs = [
    ...verdictParagraphs(evaluation, context).map((sentences) => sentences.join(' ')),
    describeRange(evaluation, context) ?? '',
  ];
  return [...paragraphs.map((text) => wrap(text, width)), command && `  ${command}`].filter(Boolean).join('\n\n');
}

export function evaluationText(
  evaluation: Evaluation,
  context: Context,
  command: string | null,
  width = WIDEST_PROSE,
): string {
  const { isExpected } = rankingOf(evaluation);
  const parts = [
    wrap((isExpected ? describeMatching : describeScheme)(evaluation, context), width),
    settingsTable(evaluation, width),
    isExpected && wrap(describeScheme(evaluation, context), width),
    distanceTable(evaluation, context, width),
    evaluation.kind === 'labels' && labelsTable(evaluation, context, width),
    conclusion(evaluation, context, command, width),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}
