// The collection's points, from its vector tiles.
import { type ExpressionSpecification, type MapLibreMap, Popup, type VectorTileSource } from 'maplibre-gl';
import { formatCount, formatPercent } from '../report/words.ts';
import type { TileSet } from './answers.ts';
import { pathOf, ROOT } from './api.ts';
import { themeColor } from './basemap.ts';
import { GRAY, type Palette } from './palette.ts';
import type { View } from './view.ts';

const ID = 'nearmost-points';
/** Up to this many points have room to be large at any zoom. */
const FEW = 2000;

interface Cluster {
  count: number;
  label?: string;
  share?: number;
  id?: string;
}

function describe({ count, label, share = 1, id }: Cluster): string {
  if (count === 1) return `${label ?? 'No label'} · item ${id}`;
  return `${formatCount(count)} places${label === undefined ? '' : ` · ${formatPercent(share)} ${label}`}`;
}

export class Points {
  private shown = '';

  /** The points go under the layer `above`. */
  constructor(
    private readonly map: MapLibreMap,
    private readonly palette: Palette,
    private readonly above: string,
  ) {
    const tip = new Popup({ closeButton: false, offset: 10, className: 'tip' });
    map.on('mousemove', ID, ({ features, lngLat }) => {
      if (features)
        tip
          .setLngLat(lngLat)
          .setText(describe(features[0].properties as Cluster))
          .addTo(map);
    });
    map.on('mouseleave', ID, () => tip.remove());
  }

  show({ collection, label, filter }: View, { maxzoom, revision, legend }: TileSet): void {
    const { map } = this;
    const url = ROOT + pathOf(collection, 'tiles/{z}/{x}/{y}', { label, filter, revision });
    const shown = JSON.stringify([collection, label, filter]);
    if (shown === this.shown) {
      map.getSource<VectorTileSource>(ID)?.setTiles([url]);
    } else {
      this.clear();
      map.addSource(ID, { type: 'vector', tiles: [url], maxzoom });
      const radius = (least: number): ExpressionSpecification => [
        'min',
        8,
        ['+', least, ['*', 1.1, ['log10', ['get', 'count']]]],
      ];
      map.addLayer(
        {
          id: ID,
          type: 'circle',
          source: ID,
          'source-layer': 'points',
          paint: {
            'circle-radius': [
              'interpolate',
              ['linear'],
              ['zoom'],
              2,
              radius(legend.count > FEW ? 2 : 4),
              9,
              radius(4.5),
            ],
            'circle-stroke-width': 0.7,
          },
        },
        this.above,
      );
      this.paint();
    }
    this.shown = shown;
  }

  clear(): void {
    if (this.map.getLayer(ID)) this.map.removeLayer(ID).removeSource(ID);
    this.shown = '';
  }

  paint(): void {
    const { map, palette } = this;
    if (!map.getLayer(ID)) return;
    const cases = palette.labels.flatMap((label) => [label, palette.colorOf(label)]);
    const colors = ['match', ['get', 'label'], ...cases, GRAY] as unknown as ExpressionSpecification;
    map.setPaintProperty(ID, 'circle-color', cases.length > 0 ? colors : GRAY);
    map.setPaintProperty(ID, 'circle-stroke-color', themeColor('land'));
  }

  /** Fades all other labels, so that one can be found without telling its color. */
  spotlight(label: string | undefined): void {
    if (!this.map.getLayer(ID)) return;
    const opacity: ExpressionSpecification | number =
      label === undefined ? 1 : ['case', ['==', ['get', 'label'], label], 1, 0.1];
    this.map.setPaintProperty(ID, 'circle-opacity', opacity).setPaintProperty(ID, 'circle-stroke-opacity', opacity);
  }

  /** The commonest first. A cluster counts for its commonest label only. */
  labelsInView(): string[] {
    const counts = new Map<string, number>();
    for (const { properties } of this.map.getLayer(ID) ? this.map.queryRenderedFeatures({ layers: [ID] }) : []) {
      const { label, count, share = 1 } = properties as Cluster;
      if (label !== undefined) counts.set(label, (counts.get(label) ?? 0) + count * share);
    }
    return [...counts].sort((a, b) => b[1] - a[1]).map(([label]) => label);
  }
}
