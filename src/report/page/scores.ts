import * as Plot from '@observablehq/plot';
import type { Content, Result } from '../content.ts';
import { formatBand, formatCount, formatNumber, formatPercent, formatSetting } from '../words.ts';
import { BLUE, chart, legend, MUTED, ORANGE, VIOLET } from './dom.ts';

type ScoredBand = Content['bands'][number];

const MARGINS = { marginLeft: 64, marginRight: 24, marginTop: 36 };

const WEIGHTINGS: Record<string, { sign: string; color: string; symbol: string }> = {
  uniform: { sign: '●', color: BLUE, symbol: 'circle' },
  distance: { sign: '◆', color: ORANGE, symbol: 'diamond2' },
  'inverse-square': { sign: '▲', color: VIOLET, symbol: 'triangle' },
};

const scoring = ({ kind }: Content) =>
  kind === 'labels'
    ? { format: formatPercent, axis: { label: 'Accuracy', tickFormat: '~%', grid: true, ticks: 5 } }
    : { format: formatNumber, axis: { label: 'RMSE', grid: true, ticks: 5 } };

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
      x: { label: 'k, the number of neighbors', tickFormat: 'd', inset: 14, ticks: ks.length <= 30 ? ks : undefined },
      y: { ...axis, nice: true, insetBottom: 10 },
      marks: [
        Plot.areaY(results, { ...band, fill: color, fillOpacity: 0.1 }),
        Plot.ruleY(isNear ? [baseline] : [], { stroke: MUTED, strokeDasharray: '5 4' }),
        Plot.line(results, { ...at, z: 'weights', stroke: color, strokeWidth: 2 }),
        Plot.dot(results, {
          ...at,
          r: 3.5,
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
  const { bands, best, unit, kind } = content;
  const { format, axis } = scoring(content);
  const x = (band: ScoredBand) => formatBand(band, unit);
  const domain = bands.map(x);
  const scores = chart('The score by distance to the nearest voter', {
    ...MARGINS,
    height: 230,
    marginBottom: 8,
    x: { domain, axis: null, padding: 0.25 },
    y: { ...axis, domain: kind === 'labels' ? [0, 1] : undefined },
    marks: [
      Plot.barY(bands, { x, y: 'score', fill: BLUE }),
      Plot.ruleY([best.score], { strokeDasharray: '5 4', strokeOpacity: 0.6 }),
      Plot.text(bands, {
        x,
        y: 'score',
        text: (b) => format(b.score),
        dy: -9,
        strokeWidth: 7,
        stroke: 'var(--paper)',
        fill: 'currentColor',
      }),
      Plot.ruleY([0], { stroke: MUTED }),
    ],
  });

  const hasQueries = bands.some(({ queries }) => queries);
  const spread = (count: 'rows' | 'queries', fill: string, side: number) => {
    const total = bands.reduce((sum, band) => sum + (band[count] ?? 0), 0);
    const y = (band: ScoredBand) => (band[count] ?? 0) / total;
    const half = (scores.scale('x')?.bandwidth ?? 0) / 2;
    const text = (band: ScoredBand) => (band[count] ? formatCount(band[count]) : '');
    return [
      Plot.barY(bands, { x, y, fill, insetLeft: side > 0 ? half : 0, insetRight: side < 0 ? half : 0 }),
      Plot.text(bands, { x, y, text, dy: -8, dx: (side * half) / 2, fontSize: side ? 10 : 12 }),
    ];
  };
  const spreads = chart('How many rows lie at each distance', {
    ...MARGINS,
    height: 190,
    marginBottom: 58,
    x: {
      domain,
      padding: 0.25,
      label: 'Distance to the nearest voter',
      tickFormat: (band: string) => band.replace(' to ', ' to\n'),
      tickSize: 0,
    },
    y: { label: 'Share', tickFormat: '~%', ticks: 3, grid: true },
    marks: [
      hasQueries ? [spread('rows', MUTED, -1), spread('queries', ORANGE, 1)] : spread('rows', MUTED, 0),
      Plot.ruleY([0], { stroke: MUTED }),
    ],
  });
  const keys: Parameters<typeof legend> = [
    ['╌', 'inherit', `overall ${format(best.score)}`],
    ['■', MUTED, 'scored rows'],
  ];
  if (hasQueries) keys.push(['■', ORANGE, 'queries']);
  return [legend(...keys), scores, spreads];
}
