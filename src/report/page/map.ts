import * as Plot from '@observablehq/plot';
import { feature } from 'topojson-client';
import { EARTH_RADIUS } from '../../geo/sphere.ts';
import type { Content } from '../content.ts';
import type { Outcome, Position } from '../rows.ts';
import { formatDistance, formatNumber } from '../words.ts';
import { BLUE, button, chart, controls, element, legend, MUTED, ORANGE, readBlock, WIDTH } from './dom.ts';
import { describeOutcome, errorColor, errorOf } from './errors.ts';
import { fit, fitMost, HEIGHT, positionAt, projectionOf, type View, zoom } from './view.ts';

/** The outline is off by kilometres, so at fewer metres a pixel it would put a coastal town at sea. */
const FINEST_OUTLINE = 150;
const ZOOM_STEP = 2.5;
/** A shorter drag, in pixels, is a click. */
const LEAST_DRAG = 5;

/** A scale bar of a round length, and where the map's center is. */
function bearings({ center: [lon, lat], scale }: NonNullable<View>): Plot.Markish {
  const most = (Math.min(160, WIDTH / 4) * EARTH_RADIUS) / scale;
  const power = 10 ** Math.floor(Math.log10(most));
  const metres = power * ([5, 2].find((step) => step * power <= most) ?? 1);
  const length = (metres * scale) / EARTH_RADIUS;
  const corner = { frameAnchor: 'bottom-left', dx: 14 } as const;
  const center = `center: lat ${lat.toFixed(4)}, lon ${lon.toFixed(4)}`;
  return [
    Plot.vector([0], {
      ...corner,
      dy: -14,
      rotate: 90,
      length,
      anchor: 'start',
      shape: 'spike',
      r: 0,
      fill: 'none',
      strokeWidth: 2,
    }),
    Plot.text([formatDistance(metres, 'metres')], { ...corner, dy: -22 }),
    Plot.text([center], { frameAnchor: 'bottom-right', dx: -12, dy: -10, fill: MUTED }),
  ];
}

export function drawMap({ kind, marked, right }: Content): Node[] {
  const topology = readBlock<Parameters<typeof feature>[0]>('outline');
  const countries = feature(topology, topology.objects.countries);
  const at = { x: (outcome: Outcome) => outcome.at?.[0], y: (outcome: Outcome) => outcome.at?.[1] };
  const answered = marked.filter(({ answer }) => answer !== null);
  const unanswered = marked.filter(({ answer }) => answer === null);
  const sizes = kind === 'values' ? answered.map((outcome) => Math.abs(errorOf(outcome))).sort((a, b) => a - b) : [];
  const large = sizes[Math.floor(sizes.length * 0.99)] || sizes.at(-1) || 1;

  function draw(view: View) {
    const hasOutline = !view || EARTH_RADIUS / view.scale >= FINEST_OUTLINE;
    const r = view ? 3 : 2;
    const dots =
      kind === 'labels'
        ? { r, fill: ORANGE, stroke: 'var(--paper)', strokeWidth: 0.5 }
        : { r: (o: Outcome) => Math.abs(errorOf(o)), fill: (o: Outcome) => errorColor(errorOf(o)), fillOpacity: 0.6 };
    return chart('A map of the scored rows', {
      height: HEIGHT,
      margin: 0,
      projection: projectionOf(view),
      r: { domain: [0, large], range: [0.8, answered.length > 2000 ? 5 : 8], clamp: true },
      marks: [
        view
          ? Plot.frame({ fill: hasOutline ? 'var(--sea)' : 'var(--panel)' })
          : Plot.sphere({ fill: 'var(--sea)', stroke: 'none' }),
        hasOutline ? Plot.geo(countries, { fill: 'var(--land)', stroke: 'var(--border)', strokeWidth: 0.6 }) : null,
        Plot.dot(right, { r: r * 0.6, fill: BLUE, fillOpacity: 0.45 }),
        Plot.dot(answered, { ...at, ...dots }),
        Plot.dot(unanswered, { ...at, r, symbol: 'times', strokeWidth: 1.2 }),
        view && bearings(view),
        Plot.tip(marked, Plot.pointer({ ...at, title: describeOutcome, maxRadius: 16 })),
      ],
    });
  }

  const places = [...right, ...marked.map((outcome) => outcome.at as Position)];
  const [whole, most] = [fit(places), fitMost(places)];
  const hasStrays = projectionOf(most).scale() > ZOOM_STEP * projectionOf(whole).scale();
  const holder = element('div', { className: 'map' });
  let view: View;
  const show = (next: View) => {
    view = next;
    holder.replaceChildren(draw(view));
  };
  const toChart = (pixels: number) => (pixels * WIDTH) / holder.clientWidth;
  holder.ondblclick = ({ clientX, clientY }) => {
    const { left, top } = holder.getBoundingClientRect();
    const center = positionAt(view, toChart(clientX - left), toChart(clientY - top));
    if (center.every(Number.isFinite)) show(zoom(view, ZOOM_STEP, center));
  };
  const grab = (start: PointerEvent) => {
    const drop = (end: MouseEvent) => {
      const [dx, dy] = [toChart(start.clientX - end.clientX), toChart(start.clientY - end.clientY)];
      if (!view || Math.hypot(dx, dy) < LEAST_DRAG) return;
      const center = positionAt(view, WIDTH / 2 + dx, HEIGHT / 2 + dy);
      if (center.every(Number.isFinite)) show({ ...view, center });
    };
    addEventListener('pointerup', drop, { once: true });
  };
  // Plot's tip stops this event before it can bubble.
  holder.addEventListener('pointerdown', grab, { capture: true });
  show(whole);

  const keys: Parameters<typeof legend> =
    kind === 'labels'
      ? [
          ['•', BLUE, 'right'],
          ['●', ORANGE, 'wrong'],
        ]
      : [
          ['●', BLUE, 'too low'],
          ['●', ORANGE, 'too high'],
          ['', MUTED, `the largest dots are off by ${formatNumber(large, 3)} or more`],
        ];
  if (unanswered.length > 0) keys.push(['×', 'inherit', 'no answer']);
  return [
    legend(...keys),
    holder,
    controls(
      button('Zoom in', () => show(zoom(view, ZOOM_STEP))),
      button('Zoom out', () => show(zoom(view, 1 / ZOOM_STEP))),
      hasStrays ? button('Zoom to most places', () => show(most)) : '',
      button('Reset', () => show(whole)),
      'Double-click to zoom in on a spot, drag to move, point at a dot for its row.',
    ),
  ];
}
