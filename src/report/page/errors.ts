import * as Plot from '@observablehq/plot';
import type { Content } from '../content.ts';
import type { ErrorBin, Outcome } from '../rows.ts';
import { formatCount, formatNumber } from '../words.ts';
import { BLUE, chart, element, formatTick, legend, MUTED, ORANGE, PAIR_WIDTH } from './dom.ts';

export const errorOf = ({ truth, answer }: Outcome) => (answer as number) - (truth as number);
export const errorColor = (error: number) => (error > 0 ? ORANGE : error < 0 ? BLUE : MUTED);

export function describeOutcome({ id, truth, answer }: Outcome): string {
  const show = (value: string | number) => (typeof value === 'number' ? formatNumber(value) : value);
  return `id: ${id}\ntruth: ${show(truth)}\n${answer === null ? 'no answer' : `answer: ${show(answer)}`}`;
}

export function drawErrors({ marked, bins, target }: Content & { kind: 'values' }): Node[] {
  const answered = marked.filter(({ answer }) => answer !== null);
  const values = answered.flatMap(({ truth, answer }) => [truth, answer] as number[]);
  const domain = [Math.min(...values), Math.max(...values)];
  const size = {
    width: PAIR_WIDTH,
    height: Math.min(420, PAIR_WIDTH),
    marginLeft: 52,
    marginBottom: 42,
    marginTop: 30,
  };
  const scatter = chart('Estimates against true values', {
    ...size,
    grid: true,
    inset: 6,
    x: { domain, label: `True ${target}`, ticks: 4, tickFormat: formatTick },
    y: { domain, label: 'Estimate', ticks: 4, tickFormat: formatTick },
    marks: [
      Plot.line(domain, { x: (value) => value, y: (value) => value, stroke: MUTED }),
      Plot.dot(answered, {
        x: 'truth',
        y: 'answer',
        r: 2.2,
        fill: (outcome) => errorColor(errorOf(outcome)),
        fillOpacity: 0.55,
      }),
      Plot.tip(answered, Plot.pointer({ x: 'truth', y: 'answer', title: describeOutcome })),
    ],
  });
  const histogram = chart('How the errors are spread', {
    ...size,
    x: { label: 'Error', ticks: 4, tickFormat: formatTick },
    y: { label: 'Rows', grid: true },
    marks: [
      Plot.rectY(bins, {
        x1: 'from',
        x2: 'to',
        y: 'rows',
        inset: 0.5,
        fill: ({ from, to }: ErrorBin) => errorColor(from + to),
        title: ({ rows }: ErrorBin) => `${formatCount(rows)} rows`,
      }),
      Plot.ruleY([0], { stroke: MUTED }),
    ],
  });
  return [
    legend(['●', BLUE, 'too low'], ['●', ORANGE, 'too high']),
    element('div', { className: 'pair' }, scatter, histogram),
  ];
}
