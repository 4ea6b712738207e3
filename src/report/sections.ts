// The page's text. The script draws into the empty figures, by their ids.
import type { Evaluation } from '../learn/evaluation/types.ts';
import { WINDOW_LABELS } from './confusion.ts';
import type { Content } from './content.ts';
import { html, type Markup, shorten } from './html.ts';
import { FEWEST_TO_JUDGE, MEASURES, type Measure, measureOf, outlookOf, rankingOf, scoreIn } from './measure.ts';
import { describeRange, unmatchedWarning, verdictParagraphs } from './verdict.ts';
import {
  type Context,
  describeScheme,
  formatCount,
  formatNumber,
  formatPercent,
  formatSetting,
  wordsOf,
} from './words.ts';

const LISTED_CONFUSIONS = 15;

const labelCell = (label: unknown) => wordsOf(shorten(label)).map((word, at) => html`${at > 0 && html`<wbr>`}${word}`);
/** A browser would break a line after the hyphen of an option. */
const inWholeWords = (command: string) =>
  command.split(/(?<= )/).map((word) => (word.startsWith('-') ? html`<span>${word}</span>` : word));

const section = (id: string, heading: string, note: string | undefined, more?: Markup) =>
  html`<section><h2>${heading}</h2><p class="note">${note}</p><figure id="${id}"></figure>${more}</section>`;

const someOf = (shown: number, all: number, what: string) =>
  shown < all ? `an even sample of ${formatCount(shown)} of the ${formatCount(all)} ${what}` : `all the ${what}`;

function formatScore(score: number | null, measure: Measure): string {
  if (measure === 'r2') return formatNumber(score && (Number(score.toFixed(3)) || 0));
  return measure === 'mae' || measure === 'rmse' ? formatNumber(score) : formatPercent(score);
}

/** The measure that the user chose comes first. */
function headlines(evaluation: Evaluation, context: Context): Markup[] {
  const { best, baseline } = outlookOf(evaluation);
  const others: Measure[] = evaluation.kind === 'values' ? ['rmse', 'r2'] : ['accuracy', 'balancedAccuracy', 'macroF1'];
  const coverage: Measure[] = best.coverage < 1 ? ['coverage'] : [];
  return [...new Set([measureOf(evaluation, context), ...coverage, ...others])].map((measure) => {
    const [ours, theirs] = [best, baseline].map((scores) => formatScore(scoreIn(scores, measure), measure));
    const { name, meaning } = MEASURES[measure];
    return html`<div><dt>${name}</dt><dd>${ours}</dd><dd>baseline ${theirs}</dd><dd class="meaning">${meaning}</dd></div>`;
  });
}

export function summary(evaluation: Evaluation, context: Context, command: string): Markup {
  const [[first, ...rest], ...others] = verdictParagraphs(evaluation, context);
  const { queries, baseline } = evaluation;
  const warning =
    queries?.isShorter && !queries.expected ? describeRange(evaluation, context) : unmatchedWarning(evaluation);
  const trivial = 'label' in baseline ? `the commonest label, "${shorten(baseline.label)}"` : 'the mean';
  return html`<p class="verdict">${first}</p><p>${rest.filter((sentence) => sentence !== warning).join(' ')}</p>
${warning && html`<p class="warning">${warning}</p>`}${others.map((sentences) => html`<p>${sentences.join(' ')}</p>`)}
<dl>${headlines(evaluation, context)}</dl><p class="note">The baseline is what you get with no search, by always answering ${trivial}.</p>
${command && html`<p>To use this setting, run${queries ? '' : ' this, with your file of points in place of QUERIES'}:</p><pre><code>${inWholeWords(command)}</code></pre>`}`;
}

function promiseSection(evaluation: Evaluation): Markup | undefined {
  if (!evaluation.calibration) return undefined;
  const distances = evaluation.queries?.expected ? 'from as far away as the queries lie' : 'from near and far';
  const how = `To check that, known rows were predicted ${formatCount(evaluation.calibration.trials)} times, ${distances}. Each promise was learned from other parts of the data.`;
  if (evaluation.kind === 'values') {
    return section(
      'promise',
      'Promised against actual',
      `With the uncertainty option, each estimate comes with a range, knn_low to knn_high, that promises to hold the true value nine times in ten. ${how} ` +
        `The range held ${formatPercent(evaluation.calibration.held)} of the time.`,
    );
  }
  const { probability, confidence } = evaluation.calibration;
  const [ours, theirs] = [probability, confidence].map(({ error }) => (100 * error).toFixed(1));
  return section(
    'promise',
    'Promised against actual',
    `With the uncertainty option, each label comes with knn_probability, the chance that it is right. Of the labels that are promised 80%, eight in ten should be right. ${how} ` +
      `The probability was off by ${ours} percentage points on average. The winner's share of the vote, knn_confidence, was off by ${theirs}.`,
  );
}

function labelSections(evaluation: Evaluation & { kind: 'labels' }, content: Content & { kind: 'labels' }): Markup {
  const all = evaluation.labels.length;
  const cut = (shown: number) =>
    shown < all ? ` Shown are the ${formatCount(shown)} of ${formatCount(all)} labels with the most mistakes.` : '';
  const drawn = content.matrix.labels.length;
  const order = drawn > WINDOW_LABELS ? ' Labels that are confused with each other stand together.' : '';
  const sizes = new Map(evaluation.labels.map(({ label, rows }) => [label, rows]));
  const confusions = evaluation.confusion
    .filter(({ actual, predicted }) => actual !== predicted)
    .slice(0, LISTED_CONFUSIONS)
    .map(
      ({ actual, predicted, rows }) => html`<tr><td>${labelCell(actual)}</td>
<td class="text">${predicted === null ? html`<i>no answer</i>` : labelCell(predicted)}</td>
<td>${formatCount(rows)}</td><td>${formatPercent(rows / (sizes.get(actual) as number))}</td></tr>`,
    );
  const table = html`<h3>The commonest mistakes</h3><table><thead><tr><th>True label</th><th class="text">Answer</th>
<th>Rows</th><th>Of the label</th></tr></thead><tbody>${confusions}</tbody></table>`;
  return html`${section(
    'matrix',
    'Which labels are confused',
    `Each line is a true label, and each column an answer. A cell counts the rows that got that answer, and is more strongly colored the more of its line it holds.${order}${cut(drawn)}`,
    confusions.length > 0 ? table : undefined,
  )}${section(
    'labels',
    'Each label',
    'Precision is how often this answer is right. Recall is how many of the rows with this label get it. F1 is high only when both are.' +
      (content.labels.some(({ rows }) => rows < FEWEST_TO_JUDGE)
        ? ` A label marked * has fewer than ${FEWEST_TO_JUDGE} rows, too few to judge.`
        : '') +
      cut(content.labels.length),
  )}`;
}

function mapSection({ kind, marked, markedOf, right, rightOf }: Content): Markup {
  if (kind === 'values') {
    return section('map', 'Where the errors are', `Showing ${someOf(marked.length, markedOf, 'scored rows')}.`);
  }
  const mistakes = markedOf > 0 ? someOf(marked.length, markedOf, 'mistakes') : 'no mistakes';
  const background = rightOf > 0 ? `, and ${someOf(right.length, rightOf, 'right answers')}` : '';
  return section('map', 'Where the mistakes are', `Showing ${mistakes}${background}.`);
}

export function details(evaluation: Evaluation, context: Context, content: Content, hasPlaces: boolean): Markup {
  const isLabels = evaluation.kind === 'labels';
  const { isExpected, best } = rankingOf(evaluation);
  const byK = [
    `k is how many of the nearest places ${isLabels ? 'vote' : 'are averaged'}.`,
    'With uniform weights each counts the same, with distance weights nearer ones count for more, and with inverse-square weights for far more.',
    isExpected && 'These are the scores to expect for the queries.',
    isLabels ? 'Higher is better.' : 'Lower is better.',
    content.best.interval && 'The shading shows how far a score may be off by chance.',
    context.minConfidence && 'The choice also weighs how many rows get an answer.',
  ].filter(Boolean);
  const rest = `From here on, the page shows the scored rows themselves, at ${formatSetting(best)}. ${describeScheme(evaluation, context)}`;
  const byDistance = `${evaluation.queries?.expected ? `${rest} ` : ''}${describeRange(evaluation, context)}`;
  if (evaluation.distances === null || content.best.score === null) return html``;
  const errors = () =>
    section(
      'errors',
      'Errors',
      `An error is the estimate less the true value. The dots are ${someOf(content.marked.length, content.markedOf, 'scored rows')}. ` +
        'The bars count every error, and the outer two include all that lie beyond.',
    );
  return html`${promiseSection(evaluation)}${section('by-k', `${content.measure} for each k`, byK.join(' '))}
${section('by-distance', `${isLabels ? 'Accuracy' : 'Average error'} against distance`, byDistance)}
${hasPlaces && mapSection(content)}
${evaluation.kind === 'labels' && content.kind === 'labels' ? labelSections(evaluation, content) : errors()}`;
}
