// The collection's points, lines and polygons, from its vector tiles.
import { type ExpressionSpecification, type MapLibreMap, Popup } from 'maplibre-gl';
import { formatCount, formatPercent } from '../report/words.ts';
import type { Spot } from './adjacency.ts';
import type { TileSet } from './answers.ts';
import { pathOf, ROOT } from './api.ts';
import { themeColor } from './basemap.ts';
import { beside, pathsOf } from './geometry.ts';
import { GRAY, type Palette } from './palette.ts';
import type { View } from './view.ts';

/** Up to this many points have room to be large at any zoom. */
const FEW = 2000;

/** Each of the style's layers for shapes: its type, the tiles' layer that it draws, and its opacity. */
const SHAPE_LAYERS = [
  ['fill', 'polygons', 0.35],
  ['line', 'polygons', 0.9],
  ['line', 'lines', 1],
] as const;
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
      const [found] = this.id ? map.queryRenderedFeatures(point, { layers: this.layersOf(this.id) }) : [];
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
    for (const [type, layer] of tiles.vector_layers.length > 1 ? SHAPE_LAYERS : []) {
      const style =
        type === 'line'
          ? { type, layout: { 'line-cap': 'round' as const }, paint: { 'line-width': layer === 'lines' ? 2 : 0.8 } }
          : { type };
      this.map.addLayer({ id: `${id}-${type}-${layer}`, source: id, 'source-layer': layer, ...style }, this.above);
    }
    this.map.addLayer({ id, type: 'circle', source: id, 'source-layer': 'points', paint }, this.above);
    this.paint();
    this.spotlight(undefined);
  }

  clear(): void {
    this.remove('outgoing');
    this.remove('id');
    this.next = undefined;
  }

  private remove(which: 'id' | 'outgoing'): void {
    for (const layer of this.layersOf(this[which])) this.map.removeLayer(layer);
    if (this[which]) this.map.removeSource(this[which]);
    this[which] = '';
  }

  private shapeLayersOf(source: string) {
    return SHAPE_LAYERS.map(([type, layer, opacity]) => ({ id: `${source}-${type}-${layer}`, type, opacity })).filter(
      ({ id }) => this.map.getLayer(id),
    );
  }

  private layersOf(source: string): string[] {
    return source ? [source, ...this.shapeLayersOf(source).map(({ id }) => id)] : [];
  }

  paint(): void {
    const { map, palette } = this;
    if (!this.id) return;
    const cases = palette.labels.flatMap((label) => [label, palette.colorOf(label)]);
    const colors = ['match', ['get', 'label'], ...cases, GRAY] as unknown as ExpressionSpecification;
    map.setPaintProperty(this.id, 'circle-color', cases.length > 0 ? colors : GRAY);
    for (const { id, type } of this.shapeLayersOf(this.id))
      map.setPaintProperty(id, `${type}-color`, cases.length > 0 ? colors : GRAY);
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
    for (const { id, type, opacity: own } of this.shapeLayersOf(this.id)) {
      this.map.setPaintProperty(id, `${type}-opacity`, ['*', own, opacity]);
    }
  }

  /** The labels, commonest first, and where their dots and outlines are. A cluster counts for its commonest label only. */
  inView(): { labels: string[]; spots: Spot[] } {
    const { map } = this;
    const { clientWidth, clientHeight } = map.getContainer();
    const middle = map.getCenter().lng;
    const counts = new Map<string, number>();
    const spots: Spot[] = [];
    for (const { properties, geometry } of this.id
      ? map.queryRenderedFeatures({ layers: this.layersOf(this.id) })
      : []) {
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
