// The dialog's own map, which draws a file's places before they are stored.
import type { GeoJSONSource, MapLibreMap } from 'maplibre-gl';
import { loadBasemap, themeColor } from '../basemap.ts';
import { element, tinted } from '../dom.ts';
import { createMap, showBox } from '../map.ts';
import { Palette } from '../palette.ts';
import type { Preview } from './service.ts';

const SOURCE = 'nearmost-preview';
/** As many as the palette has colors. */
const MOST_COLORED = 8;
const MOST_IN_LEGEND = 5;

function addLayers(map: MapLibreMap): void {
  const color: ['get', string] = ['get', 'color'];
  const only = (type: string): { source: string; filter: ['==', ['geometry-type'], string] } => ({
    source: SOURCE,
    filter: ['==', ['geometry-type'], type],
  });
  map.addSource(SOURCE, { type: 'geojson', data: { type: 'FeatureCollection', features: [] } });
  map.addLayer({
    id: `${SOURCE}-areas`,
    type: 'fill',
    ...only('Polygon'),
    paint: { 'fill-color': color, 'fill-opacity': 0.35 },
  });
  map.addLayer({
    id: `${SOURCE}-lines`,
    type: 'line',
    source: SOURCE,
    paint: { 'line-color': color, 'line-width': 1.5 },
  });
  map.addLayer({
    id: `${SOURCE}-dots`,
    type: 'circle',
    ...only('Point'),
    paint: {
      'circle-color': color,
      'circle-radius': 4,
      'circle-stroke-color': themeColor('paper'),
      'circle-stroke-width': 0.8,
    },
  });
}

/** The commonest first. */
function labelsIn({ features }: Preview['sample']): string[] {
  const counts = new Map<string, number>();
  for (const { label } of features.map(({ properties }) => properties)) {
    if (label !== null) counts.set(label, (counts.get(label) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]).map(([label]) => label);
}

export class PreviewMap {
  private readonly canvas = element('div', { className: 'canvas' });
  private readonly legend = element('ul', { className: 'key', ariaLabel: 'Commonest labels' });
  readonly node = element('div', { className: 'map' }, this.canvas, this.legend);
  private loading?: Promise<MapLibreMap>;
  private framed?: string;
  private drawn?: { preview?: Preview; isColored: boolean };

  /** Call once the node is in the page, where it has a size. */
  open(closing: AbortSignal): void {
    const map = createMap({ container: this.canvas, locale: { 'Map.Title': "Map of the file's places" } });
    closing.addEventListener('abort', () => map.remove());
    this.loading = loadBasemap(map).then(() => {
      addLayers(map);
      return map;
    });
    // The dialog works without its map, and the page's own map reports what is wrong.
    this.loading.catch(() => {});
  }

  /** With no preview, the map is cleared. */
  draw(preview: Preview | undefined, isColored: boolean): void {
    if (this.drawn?.preview === preview && this.drawn?.isColored === isColored) return;
    this.drawn = { preview, isColored };
    const labels = preview && isColored ? labelsIn(preview.sample) : [];
    const colored = labels.slice(0, MOST_COLORED);
    const palette = new Palette();
    palette.isDark = matchMedia('(prefers-color-scheme: dark)').matches;
    palette.assign([], colored, new Map());
    const entry = (text: string, color: string) => tinted(element('li', { className: 'clipped' }, text), color);
    this.legend.replaceChildren(
      ...colored.slice(0, MOST_IN_LEGEND).map((label) => entry(label, palette.colorOf(label))),
    );
    if (labels.length > MOST_IN_LEGEND) this.legend.append(entry('and more', 'transparent'));

    const plain = themeColor('blue');
    const features = (preview?.sample.features ?? []).map((feature) => ({
      ...feature,
      properties: { color: labels.length > 0 ? palette.colorOf(feature.properties.label) : plain },
    }));
    const bounds = preview?.report.bounds;
    const show = (map: MapLibreMap) => {
      void map.getSource<GeoJSONSource>(SOURCE)?.setData({ type: 'FeatureCollection', features });
      // Another label leaves the view where the user has put it.
      if (bounds && String(bounds) !== this.framed) showBox(map, bounds);
      this.framed = String(bounds);
    };
    this.loading?.then(show).catch(() => {});
  }
}
