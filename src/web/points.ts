// The collection's points, lines and polygons, from its vector tiles.
import { type ExpressionSpecification, type MapLibreMap, Popup } from 'maplibre-gl';
import { formatCount, formatPercent } from '../report/words.ts';
import type { Spot } from './adjacency.ts';
import type { TileSet } from './answers.ts';
import { themeColor } from './basemap.ts';
import { beside, pathsOf } from './geometry.ts';
import { GRAY, type Palette } from './palette.ts';
import { newReport } from './status.ts';
import { type Layer, Tiles } from './tiles.ts';
import type { View } from './view.ts';

/** Up to this many points have room to be large at any zoom. */
const FEW = 2000;

const MOST_SPOTS_OF_SHAPE = 24;

interface Cluster {
  count: number;
  label?: string;
  share?: number;
  id?: string;
}

const radius = (least: number): ExpressionSpecification => [
  'min',
  8,
  ['+', least, ['*', 1.1, ['log10', ['get', 'count']]]],
];

function describe({ count, label, share = 1, id }: Cluster): string {
  if (count === 1) return `${label ?? 'No label'} · item ${id}`;
  return `${formatCount(count)} places${label === undefined ? '' : ` · ${formatPercent(share)} ${label}`}`;
}

/** MapLibre looks a case up in a plain object, where a label such as `constructor` would be found without a prefix. */
function colorsOf(palette: Palette): unknown {
  const cases = palette.labels.flatMap((label) => [`=${label}`, palette.colorOf(label)]);
  return cases.length > 0 ? ['match', ['concat', '=', ['get', 'label']], ...cases, GRAY] : GRAY;
}

export class Points {
  private readonly tiles: Tiles;
  private subject = '';
  private areFew = true;
  private spotlit?: string;

  /** The points go under the layer `above`. */
  constructor(
    private readonly map: MapLibreMap,
    private readonly palette: Palette,
    above: string,
    onLoad: () => void,
  ) {
    this.tiles = new Tiles(map, { above, layers: () => this.layers(), report: newReport(), onLoad });
    const tip = new Popup({ closeButton: false, offset: 10, className: 'tip' });
    map.on('mousemove', ({ point, lngLat }) => {
      const [found] = map.queryRenderedFeatures(point, { layers: this.tiles.layers });
      if (found)
        tip
          .setLngLat(lngLat)
          .setText(describe(found.properties as Cluster))
          .addTo(map);
      else tip.remove();
    });
    map.on('mouseout', () => tip.remove());
  }

  show({ collection, label, filter }: View, tileSet: TileSet): void {
    const subject = JSON.stringify([collection, label, filter]);
    if (subject !== this.subject) this.clear();
    this.subject = subject;
    this.areFew = tileSet.legend.count <= FEW;
    this.tiles.show(collection, { label, filter }, tileSet);
  }

  clear(): void {
    this.tiles.clear();
  }

  paint(): void {
    this.tiles.paint();
  }

  /** Fades all other labels, so that one can be found without telling its color. */
  spotlight(label: string | undefined): void {
    this.spotlit = label;
    this.paint();
  }

  private layers(): Layer[] {
    const { spotlit } = this;
    const color = colorsOf(this.palette);
    const opacity = (full: number) =>
      spotlit === undefined ? full : ['case', ['==', ['get', 'label'], spotlit], full, full / 10];
    const stroke = (width: number, full: number) => ({
      type: 'line' as const,
      layout: { 'line-cap': 'round' },
      paint: { 'line-color': color, 'line-width': width, 'line-opacity': opacity(full) },
    });
    const dots = {
      'circle-radius': ['interpolate', ['linear'], ['zoom'], 2, radius(this.areFew ? 4 : 2), 9, radius(4.5)],
      'circle-color': color,
      'circle-opacity': opacity(1),
      'circle-stroke-width': 0.7,
      'circle-stroke-color': themeColor('land'),
      'circle-stroke-opacity': opacity(1),
    };
    return [
      { 'source-layer': 'polygons', type: 'fill', paint: { 'fill-color': color, 'fill-opacity': opacity(0.35) } },
      { 'source-layer': 'polygons', ...stroke(0.8, 0.9) },
      { 'source-layer': 'lines', ...stroke(2, 1) },
      { 'source-layer': 'points', type: 'circle', paint: dots },
    ];
  }

  /** The labels, commonest first, and where their dots and outlines are. A cluster counts for its commonest label only. */
  inView(): { labels: string[]; spots: Spot[] } {
    const { map } = this;
    const { clientWidth, clientHeight } = map.getContainer();
    const middle = map.getCenter().lng;
    const counts = new Map<string, number>();
    const spots: Spot[] = [];
    for (const { properties, geometry } of map.queryRenderedFeatures({ layers: this.tiles.layers })) {
      const { label, count, share = 1 } = properties as Cluster;
      if (label === undefined) continue;
      const vertices = pathsOf(geometry).flat();
      counts.set(label, (counts.get(label) ?? 0) + count * share * vertices.length);
      for (let at = 0; at < vertices.length; at += Math.ceil(vertices.length / MOST_SPOTS_OF_SHAPE)) {
        const { x, y } = map.project([beside(vertices[at][0], middle), vertices[at][1]]);
        spots.push({ label, x: x / clientWidth, y: y / clientHeight });
      }
    }
    return { labels: [...counts].sort((a, b) => b[1] - a[1]).map(([label]) => label), spots };
  }
}
