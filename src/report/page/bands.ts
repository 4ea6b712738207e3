// A bar for each band of distance. The bars lie flat, so that their names fit on a phone.
import * as Plot from '@observablehq/plot';
import type { Band } from '../../learn/evaluation/types.ts';
import { formatBand, type Unit } from '../words.ts';
import { chart, MUTED, PAIR_WIDTH } from './dom.ts';

export interface Bar<Row> {
  lengthOf(band: Row): number | null;
  textOf(band: Row): string;
  color: string;
  isFaint?(band: Row): boolean;
}

interface BandOptions<Row> {
  bars: Bar<Row>[];
  /** Whether the scale runs from 0 to 1. */
  isShare?: boolean;
  /** Where to draw a dashed line. */
  line?: number | null;
}

const BAND_HEIGHT = 32;
const BARS_HEIGHT = 24;
const LETTER_WIDTH = 7;

export function bandChart<Row extends Pick<Band, 'from' | 'to'>>(
  title: string,
  bands: Row[],
  unit: Unit,
  { bars, isShare, line = null }: BandOptions<Row>,
) {
  const names = bands.map((band) => formatBand(band, unit));
  const y = (_: Row, band: number) => band;
  const roomFor = (texts: string[]) => LETTER_WIDTH * Math.max(...texts.map(({ length }) => length)) + 12;
  const longest = Math.max(line ?? 0, ...bars.flatMap(({ lengthOf }) => bands.map((band) => lengthOf(band) ?? 0)));
  const thickness = BARS_HEIGHT / bars.length;
  const margin = (BAND_HEIGHT - BARS_HEIGHT) / 2;
  const marks = bars.flatMap(({ lengthOf, textOf, color, isFaint }, at) => [
    Plot.barX(bands, {
      x: lengthOf,
      y,
      fill: color,
      fillOpacity: (band: Row) => (isFaint?.(band) ? 0.25 : 1),
      insetTop: margin + at * thickness,
      insetBottom: margin + (bars.length - 1 - at) * thickness,
    }),
    Plot.text(bands, {
      y,
      text: textOf,
      frameAnchor: 'right',
      textAnchor: 'start',
      dx: 6,
      dy: (at + 0.5) * thickness - BARS_HEIGHT / 2,
      fill: at > 0 ? color : 'currentColor',
    }),
  ]);
  return chart(title, {
    width: PAIR_WIDTH,
    height: 30 + BAND_HEIGHT * bands.length,
    marginTop: 30,
    marginBottom: 0,
    marginLeft: Math.max(96, roomFor(names)),
    marginRight: roomFor(bars.flatMap(({ textOf }) => bands.map(textOf))),
    opacity: { type: 'identity' },
    x: { axis: null, domain: [0, isShare ? 1 : longest || 1] },
    y: { domain: [...bands.keys()], tickFormat: (band: number) => names[band], tickSize: 0, padding: 0, label: null },
    marks: [
      Plot.text(['Nearest place'], { frameAnchor: 'top-left', textAnchor: 'end', dx: -9, dy: -18, fill: MUTED }),
      Plot.text([title], { frameAnchor: 'top-left', dy: -18, fontWeight: 600 }),
      marks,
      Plot.ruleX(line === null ? [] : [line], { strokeDasharray: '5 4' }),
    ],
  });
}
