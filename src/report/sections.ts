// The page's text. The script draws into the empty figures, by their ids.
import type { Evaluation } from '../learn/evaluation/types.ts';
import { WINDOW_LABELS } from './confusion.ts';
import type { Content } from './content.ts';
import { html, type Markup, shorten } from './html.ts';
import {
  type Context,
  describeRange,
  formatCount,
  formatNumber,
  formatPercent,
  formatSetting,
  verdict,
} from './words.ts';

const LISTED_CONFUSIONS = 15;

const section = (id: string, heading: string, note: string | undefined, more?: Markup) =>
  html`<section><h2>${heading}</h2><p class="note">${note}</p><figure id="${id}"></figure>${more}</section>`;

const someOf = (shown: number, all: number, what: string) =>
  shown < all ? `an even sample of ${formatCount(shown)} of the ${formatCount(all)} ${what}` : `all the ${what}`;

function headlines(evaluation: Evaluation): Markup[] {
  const card = <Key extends string>(
    { best, baseline }: Record<'best' | 'baseline', Record<NoInfer<Key>, number | null>>,
    key: Key,
    name: string,
    format: (score: number | null) => string,
  ) => html`<div><dt>${name}</dt><dd>${format(best[key])}</dd><dd>baseline ${format(baseline[key])}</dd></div>`;
  const coverage = card(evaluation, 'coverage', 'Answered', formatPercent);
  if (evaluation.kind === 'values') {
    return [
      card(evaluation, 'rmse', 'RMSE', formatNumber),
      card(evaluation, 'mae', 'Mean absolute error', formatNumber),
      card(evaluation, 'r2', 'R²', (r2) => formatNumber(r2 && (Number(r2.toFixed(3)) || 0))),
      coverage,
    ];
  }
  return [
    card(evaluation, 'accuracy', 'Accuracy', formatPercent),
    card(evaluation, 'balancedAccuracy', 'Balanced accuracy', formatPercent),
    card(evaluation, 'macroF1', 'Macro F1', formatPercent),
    coverage,
  ];
}

export function summary(evaluation: Evaluation, context: Context, command: string): Markup {
  const [first, ...rest] = verdict(evaluation, context);
  const warning = evaluation.queries?.isShorter && html`<p class="warning">${describeRange(evaluation, context)}</p>`;
  return html`<p class="verdict">${first}</p><p>${rest.join(' ')}</p>${warning}
<dl>${headlines(evaluation)}</dl>${command && html`<pre><code>${command}</code></pre>`}`;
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
      ({ actual, predicted, rows }) => html`<tr><td>${shorten(actual)}</td>
<td class="text">${predicted === null ? html`<i>no answer</i>` : shorten(predicted)}</td>
<td>${formatCount(rows)}</td><td>${formatPercent(rows / (sizes.get(actual) as number))}</td></tr>`,
    );
  const table = html`<h3>The commonest mistakes</h3><table><thead><tr><th>True label</th><th class="text">Answer</th>
<th>Rows</th><th>Of the label's rows</th></tr></thead><tbody>${confusions}</tbody></table>`;
  return html`${section(
    'matrix',
    'Confusion matrix',
    `A row for each true label, a column for each answer, shaded by the share of the row.${order}${cut(drawn)}`,
    confusions.length > 0 ? table : undefined,
  )}${section(
    'labels',
    'Precision and recall',
    'Precision: how often this answer is right. Recall: how many of the rows with this label are found.' +
      cut(content.labels.length),
  )}`;
}

function mapSection({ kind, marked, markedOf, right, rightOf }: Content): Markup {
  if (kind === 'values') {
    return section('map', 'Where the errors are', `Showing ${someOf(marked.length, markedOf, 'scored rows')}.`);
  }
  const mistakes = markedOf > 0 ? someOf(marked.length, markedOf, 'mistakes') : 'no mistakes';
  const background = rightOf > 0 ? ` over ${someOf(right.length, rightOf, 'right answers')}` : '';
  return section('map', 'Where the mistakes are', `Showing ${mistakes}${background}.`);
}

export function details(evaluation: Evaluation, context: Context, content: Content, hasPlaces: boolean): Markup {
  const score = evaluation.kind === 'labels' ? 'Accuracy' : 'RMSE';
  const hint = evaluation.kind === 'labels' ? 'Higher is better; the bands are 95% intervals.' : 'Lower is better.';
  const byK = `${hint} The rest of this page is for ${formatSetting(evaluation.best)}.`;
  if (evaluation.distances === null) return html``;
  const errors = () =>
    section(
      'errors',
      'Errors',
      `An error is the estimate less the true value. The dots are ${someOf(content.marked.length, content.markedOf, 'scored rows')}. ` +
        'The bars count every error, and the outer two include all that lie beyond.',
    );
  return html`${section('by-k', `${score} against k`, byK)}
${section('by-distance', `${score} against distance`, describeRange(evaluation, context))}
${hasPlaces && mapSection(content)}
${evaluation.kind === 'labels' && content.kind === 'labels' ? labelSections(evaluation, content) : errors()}`;
}
