// What --uncertainty promises, against what happened.
import * as Plot from '@observablehq/plot';
import type { LabelCalibration, Reliability, ValueCalibration } from '../../learn/evaluation/types.ts';
import type { Content } from '../content.ts';
import { formatCount, formatNumber, formatPercent, type Unit } from '../words.ts';
import { bandChart } from './bands.ts';
import { BLUE, chart, element, legend, MUTED, ORANGE, PAIR_WIDTH } from './dom.ts';

type Bin = Reliability['bins'][number];

function drawProbabilities({ trials, probability, confidence }: LabelCalibration): Node[] {
  const axis = { domain: [0, 1], tickFormat: '~%', ticks: 5 };
  const draw = (name: string, { bins }: Reliability, fill: string) =>
    chart(`${name}, against how often the label was right`, {
      width: PAIR_WIDTH,
      height: Math.min(380, PAIR_WIDTH),
      marginLeft: 48,
      marginTop: 30,
      marginBottom: 42,
      inset: 14,
      grid: true,
      x: { ...axis, label: `Promised by ${name}` },
      y: { ...axis, label: 'Actually right' },
      r: { domain: [0, trials], range: [2, 18] },
      marks: [
        Plot.line([0, 1], { x: (share) => share, y: (share) => share, stroke: MUTED, strokeDasharray: '5 4' }),
        Plot.dot(bins, {
          x: 'promised',
          y: 'actual',
          r: 'trials',
          fill,
          tip: true,
          title: (bin: Bin) =>
            `promised: ${formatPercent(bin.promised)}\nright: ${formatPercent(bin.actual)}\npredictions: ${formatCount(bin.trials)}`,
        }),
      ],
    });
  return [
    legend(
      ['╌', MUTED, 'a kept promise; a dot below it promised too much'],
      ['●', MUTED, 'a larger dot stands for more predictions'],
    ),
    element(
      'div',
      { className: 'pair' },
      draw('the probability', probability, BLUE),
      draw('the share of the vote', confidence, ORANGE),
    ),
  ];
}

function drawRanges({ byDistance }: ValueCalibration, unit: Unit): Node[] {
  const held = bandChart('How often the range held', byDistance, unit, {
    bars: [{ lengthOf: ({ held }) => held, textOf: ({ held }) => formatPercent(held), color: BLUE }],
    isShare: true,
    line: 0.9,
  });
  const widths = bandChart('How wide it was, on average', byDistance, unit, {
    bars: [{ lengthOf: ({ width }) => width, textOf: ({ width }) => formatNumber(width), color: MUTED }],
  });
  return [legend(['╌', 'inherit', 'promised: 90%']), element('div', { className: 'pair' }, held, widths)];
}

export function drawPromise(content: Content): Node[] {
  if (!content.calibration) return [];
  return content.kind === 'labels'
    ? drawProbabilities(content.calibration)
    : drawRanges(content.calibration, content.unit);
}
