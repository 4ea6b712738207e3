import * as Plot from '@observablehq/plot';
import type { Content, Result } from '../content.ts';
import { FEWEST_TO_JUDGE } from '../measure.ts';
import { formatCount, formatNumber, formatPercent, formatSetting } from '../words.ts';
import { type Bar, bandChart } from './bands.ts';
import { BLUE, chart, element, formatTick, IS_NARROW, legend, MUTED, ORANGE, VIOLET } from './dom.ts';

type ScoredBand = Content['bands'][number];

const MARGINS = { marginLeft: 52, marginRight: 24, marginTop: 36 };

const WEIGHTINGS: Record<string, { sign: string; color: string; symbol: string }> = {
  uniform: { sign: '●', color: BLUE, symbol: 'circle' },
  distance: { sign: '◆', color: ORANGE, symbol: 'diamond2' },
  'inverse-square': { sign: '▲', color: VIOLET, symbol: 'triangle' },
};

function scoring({ kind, measure }: Content) {
  const isLabels = kind === 'labels';
  const axis = { label: measure, tickFormat: isLabels ? '~%' : formatTick, grid: true, ticks: 5 };
  return { format: isLabels ? formatPercent : formatNumber, axis };
}

export function drawByK(content: Content): Node[] {
  const { results, best, baseline } = content;
  const { format, axis } = scoring(content);
  const color = ({ weights }: Result) => WEIGHTINGS[weights].color;
  const ks = [...new Set(results.map(({ k }) => k))];
  const scores = results.flatMap(({ score, interval }) => interval ?? score ?? []);
  const [low, high] = [scores.reduce((a, b) => Math.min(a, b)), scores.reduce((a, b) => Math.max(a, b))];
  // A far baseline would flatten the curves, so it is only named.
  const isNear = baseline !== null && baseline >= 2 * low - high && baseline <= 2 * high - low;
  const at = { x: 'k', y: 'score' };
  const band = { x: 'k', y1: (r: Result) => r.interval?.[0], y2: (r: Result) => r.interval?.[1], z: 'weights' };
  return [
    legend(
      ...Object.entries(WEIGHTINGS).map(([name, { sign, color }]): [string, string, string] => [
        sign,
        color,
        `${name} weights`,
      ]),
      ['◯', 'inherit', `recommended: ${formatSetting(best)}`],
      [isNear ? '╌' : '', MUTED, `baseline ${format(baseline)}${isNear ? '' : ', off the chart'}`],
    ),
    chart('The score for each k and weighting', {
      ...MARGINS,
      height: 320,
      marginBottom: 40,
      x: {
        label: 'k, the number of neighbors',
        tickFormat: 'd',
        inset: 14,
        ticks: ks.length <= (IS_NARROW ? 10 : 30) ? ks : undefined,
      },
      y: { ...axis, nice: true, insetBottom: 10 },
      marks: [
        Plot.areaY(results, { ...band, fill: color, fillOpacity: 0.1 }),
        Plot.ruleY(isNear ? [baseline] : [], { stroke: MUTED, strokeDasharray: '5 4' }),
        Plot.line(results, { ...at, z: 'weights', stroke: color, strokeWidth: 2 }),
        Plot.dot(results, {
          ...at,
          r: IS_NARROW ? 2.5 : 3.5,
          fill: color,
          symbol: ({ weights }: Result) => WEIGHTINGS[weights].symbol,
          title: (result: Result) => `${formatSetting(result)}\n${format(result.score)}`,
          tip: true,
        }),
        Plot.dot([best], { ...at, r: 9, strokeWidth: 2 }),
        Plot.text([best], {
          ...at,
          text: () => format(best.score),
          dy: -20,
          fontWeight: 600,
          stroke: 'var(--paper)',
          fill: 'currentColor',
        }),
      ],
    }),
  ];
}

export function drawByDistance(content: Content): Node[] {
  const { bands, overall, unit, kind } = content;
  const { format } = scoring(content);
  const isLabels = kind === 'labels';
  const isFaint = ({ rows }: ScoredBand) => rows < FEWEST_TO_JUDGE;
  const scores = bandChart(isLabels ? 'Accuracy' : 'Average error', bands, unit, {
    bars: [{ lengthOf: ({ score }) => score, color: BLUE, isFaint, textOf: ({ score }) => format(score) }],
    isShare: isLabels,
    line: overall,
  });
  const shareOf = (count: 'rows' | 'queries', color: string): Bar<ScoredBand> => {
    const total = bands.reduce((sum, band) => sum + (band[count] ?? 0), 0);
    return { lengthOf: (band) => (band[count] ?? 0) / total, color, textOf: (band) => formatCount(band[count] ?? 0) };
  };
  const hasQueries = bands.some(({ queries }) => queries);
  const spreads = bandChart('How many lie at each distance', bands, unit, {
    bars: [shareOf('rows', MUTED), ...(hasQueries ? [shareOf('queries', ORANGE)] : [])],
  });
  const keys: Parameters<typeof legend> = [
    ['╌', 'inherit', `overall ${format(overall)}`],
    ['■', MUTED, 'scored rows'],
  ];
  if (hasQueries) keys.push(['■', ORANGE, 'queries']);
  if (bands.some(isFaint)) keys.push(['', MUTED, 'a pale bar has too few rows to judge']);
  return [legend(...keys), element('div', { className: 'pair' }, scores, spreads)];
}
