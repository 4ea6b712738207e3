// The marker that asks, and the lines to its neighbors.
import { type GeoJSONSource, type LngLat, type MapLibreMap, Marker } from 'maplibre-gl';
import type { Neighbor, Position } from './answers.ts';
import { themeColor } from './basemap.ts';
import { element } from './dom.ts';
import { greatCircle, nearestOn } from './geometry.ts';
import type { Gesture } from './history.ts';
import { placeAt, type View } from './view.ts';

export const LINES = 'nearmost-lines';
/** More numbers than this would hide one another. */
const MOST_PINS = 25;
const KEY_STEP = 12;
const ARROWS: Record<string, [number, number] | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export class Probe {
  private readonly marker: Marker;
  private pins: Marker[] = [];
  /** The drag under way. */
  private drag?: Gesture;

  constructor(
    private readonly map: MapLibreMap,
    onMove: (place: Pick<View, 'lat' | 'lon'>, gesture?: Gesture) => void,
  ) {
    const move = ({ lng, lat }: LngLat, gesture?: Gesture) => onMove(placeAt(lng, lat), gesture);
    const handle = element(
      'div',
      { id: 'marker', tabIndex: 0, role: 'application', ariaLabel: 'The marker. Arrow keys move it.' },
      element('span', {}, '?'),
    );
    const marker = new Marker({ element: handle, draggable: true, anchor: 'bottom' });
    this.marker = marker;
    marker.on('drag', () => {
      this.drag ??= Symbol();
      move(marker.getLngLat(), this.drag);
    });
    marker.on('dragend', () => {
      this.drag = undefined;
    });
    handle.onclick = (event) => event.stopPropagation();
    handle.onkeydown = (event) => {
      const arrow = ARROWS[event.key];
      if (!arrow) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      const { x, y } = map.project(marker.getLngLat());
      move(map.unproject([x + KEY_STEP * arrow[0], y + KEY_STEP * arrow[1]]), 'arrows');
    };
    map.on('click', ({ lngLat }) => move(lngLat));
    map.getCanvas().addEventListener('keydown', ({ key }) => key === 'Enter' && move(map.getCenter()));
    map.addSource(LINES, { type: 'geojson', data: { type: 'MultiLineString', coordinates: [] }, tolerance: 0.1 });
    map.addLayer({ id: LINES, type: 'line', source: LINES, layout: { 'line-cap': 'round' } });
  }

  place({ lon, lat }: View): void {
    if (this.drag) return;
    this.marker.setLngLat([lon, lat]);
    if (!this.marker.getElement().isConnected) this.marker.addTo(this.map);
  }

  connect(from: Position, neighbors: Neighbor[], pinOf: (neighbor: Neighbor, at: number) => HTMLElement): void {
    const { map } = this;
    const ends = neighbors.map((neighbor) => nearestOn(neighbor, from));
    const coordinates = ends.map((end) => greatCircle(from, end));
    map.getSource<GeoJSONSource>(LINES)?.setData({ type: 'MultiLineString', coordinates });
    map.setPaintProperty(LINES, 'line-color', themeColor('ink'));
    map.setPaintProperty(LINES, 'line-width', neighbors.length > MOST_PINS ? 0.6 : 1.6);
    for (const pin of this.pins) pin.remove();
    this.pins = neighbors
      .slice(0, MOST_PINS)
      .map((neighbor, at) => new Marker({ element: pinOf(neighbor, at) }).setLngLat(ends[at]))
      .reverse()
      .map((pin) => pin.addTo(map));
  }

  clear(): void {
    this.marker.remove();
    this.connect([0, 0], [], () => element('span'));
  }
}
