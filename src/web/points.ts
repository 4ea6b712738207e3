// The collection's points, from its vector tiles.
import { type ExpressionSpecification, type MapLibreMap, Popup } from 'maplibre-gl';
import { formatCount, formatPercent } from '../report/words.ts';
import type { Spot } from './adjacency.ts';
import type { Position, TileSet } from './answers.ts';
import { pathOf, ROOT } from './api.ts';
import { themeColor } from './basemap.ts';
import { beside } from './geometry.ts';
import { GRAY, type Palette } from './palette.ts';
import type { View } from './view.ts';

/** Up to this many points have room to be large at any zoom. */
const FEW = 2000;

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

/**
 * Each revision gets a source and a layer of its own, and the old ones stay until the new have loaded. With `setTiles`,
 * a change of colors at the same moment makes MapLibre draw the old tiles again and never fetch the new.
 */
export class Points {
  private subject = '';
  private serial = 0;
  private id = '';
  private outgoing = '';
  /** The revision that waits for the one that is loading. */
  private next?: () => void;

  /** The points go under the layer `above`. */
  constructor(
    private readonly map: MapLibreMap,
    private readonly palette: Palette,
    private readonly above: string,
  ) {
    const tip = new Popup({ closeButton: false, offset: 10, className: 'tip' });
    map.on('mousemove', ({ point, lngLat }) => {
      const [found] = this.id ? map.queryRenderedFeatures(point, { layers: [this.id] }) : [];
      if (found)
        tip
          .setLngLat(lngLat)
          .setText(describe(found.properties as Cluster))
          .addTo(map);
      else tip.remove();
    });
    map.on('mouseout', () => tip.remove());
    map.on('render', () => {
      if (!this.outgoing || !map.isSourceLoaded(this.id)) return;
      this.remove('outgoing');
      this.next?.();
    });
  }

  show(view: View, tiles: TileSet): void {
    const { collection, label, filter } = view;
    const subject = JSON.stringify([collection, label, filter]);
    if (subject !== this.subject) this.clear();
    this.subject = subject;
    this.next = this.outgoing ? () => this.show(view, tiles) : undefined;
    if (this.next) return;
    const id = `nearmost-points-${this.serial++}`;
    [this.outgoing, this.id] = [this.id, id];
    const { maxzoom, revision, legend } = tiles;
    const url = ROOT + pathOf(collection, 'tiles/{z}/{x}/{y}', { label, filter, revision });
    this.map.addSource(id, { type: 'vector', tiles: [url], maxzoom });
    const radii: ExpressionSpecification = [
      'interpolate',
      ['linear'],
      ['zoom'],
      2,
      radius(legend.count > FEW ? 2 : 4),
      9,
      radius(4.5),
    ];
    const paint = { 'circle-radius': radii, 'circle-stroke-width': 0.7 };
    this.map.addLayer({ id, type: 'circle', source: id, 'source-layer': 'points', paint }, this.above);
    this.paint();
  }

  clear(): void {
    this.remove('outgoing');
    this.remove('id');
    this.next = undefined;
  }

  private remove(which: 'id' | 'outgoing'): void {
    if (this[which]) this.map.removeLayer(this[which]).removeSource(this[which]);
    this[which] = '';
  }

  paint(): void {
    const { map, palette } = this;
    if (!this.id) return;
    const cases = palette.labels.flatMap((label) => [label, palette.colorOf(label)]);
    const colors = ['match', ['get', 'label'], ...cases, GRAY] as unknown as ExpressionSpecification;
    map.setPaintProperty(this.id, 'circle-color', cases.length > 0 ? colors : GRAY);
    map.setPaintProperty(this.id, 'circle-stroke-color', themeColor('land'));
  }

  /** Fades all other labels, so that one can be found without telling its color. */
  spotlight(label: string | undefined): void {
    if (!this.id) return;
    const opacity: ExpressionSpecification | number =
      label === undefined ? 1 : ['case', ['==', ['get', 'label'], label], 1, 0.1];
    this.map
      .setPaintProperty(this.id, 'circle-opacity', opacity)
      .setPaintProperty(this.id, 'circle-stroke-opacity', opacity);
  }

  /** The labels, commonest first, and where their dots are. A cluster counts for its commonest label only. */
  inView(): { labels: string[]; spots: Spot[] } {
    const { map } = this;
    const { clientWidth, clientHeight } = map.getContainer();
    const middle = map.getCenter().lng;
    const counts = new Map<string, number>();
    const spots: Spot[] = [];
    for (const { properties, geometry } of this.id ? map.queryRenderedFeatures({ layers: [this.id] }) : []) {
      const { label, count, share = 1 } = properties as Cluster;
      if (label === undefined) continue;
      counts.set(label, (counts.get(label) ?? 0) + count * share);
      const [lon, lat] = (geometry as GeoJSON.Point).coordinates as Position;
      const { x, y } = map.project([beside(lon, middle), lat]);
      spots.push({ label, x: x / clientWidth, y: y / clientHeight });
    }
    return { labels: [...counts].sort((a, b) => b[1] - a[1]).map(([label]) => label), spots };
  }
}
