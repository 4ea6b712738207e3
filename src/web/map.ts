// The map and its camera. North stays up, so that the viewport is a box of longitudes and latitudes.
import { LngLatBounds, MapLibreMap, type MapOptions, NavigationControl, ScaleControl, setWorkerUrl } from 'maplibre-gl';
import type { Description, Neighbor, Position } from './answers.ts';
import { credentialsFor, ROOT } from './api.ts';
import { beside, greatCircle, nearestOn, pathsOf, unwrap } from './geometry.ts';
import type { Camera } from './view.ts';

export function createMap(options: Partial<MapOptions> = {}): MapLibreMap {
  setWorkerUrl(`${ROOT}web/maplibre-gl-worker.mjs`);
  const map = new MapLibreMap({
    container: 'map',
    dragRotate: false,
    touchPitch: false,
    maxPitch: 0,
    maxZoom: 20,
    locale: { 'Map.Title': 'Map. Arrow keys move it, and Enter puts the marker at its center.' },
    transformRequest: (url) => ({ url, headers: credentialsFor(url) }),
    ...options,
  });
  map.touchZoomRotate.disableRotation();
  map.keyboard.disableRotation();
  map.addControl(new NavigationControl({ showCompass: false }));
  return map.addControl(new ScaleControl(), 'bottom-right');
}

export const cameraOf = (map: MapLibreMap): Camera => [map.getZoom(), map.getCenter().lat, map.getCenter().lng];

/** The viewport as a `bbox`, whose west is the greater where it crosses 180°. */
export function boxOf(map: MapLibreMap): number[] {
  const [[west, south], [east, north]] = map.getBounds().toArray();
  return east - west >= 360 ? [-180, south, 180, north] : [beside(west, 0), south, beside(east, 0), north];
}

function fit(map: MapLibreMap, bounds: LngLatBounds, margin: number): void {
  const { clientWidth, clientHeight } = map.getContainer();
  map.fitBounds(bounds, { padding: margin * Math.min(clientWidth, clientHeight), maxZoom: 16, animate: false });
}

export function showBox(map: MapLibreMap, [west, south, east, north]: number[]): void {
  fit(map, new LngLatBounds([west, south, east < west ? east + 360 : east, north]), 0.12);
}

export function showExtent(map: MapLibreMap, { extent }: Description): void {
  showBox(map, extent?.spatial.bbox[0] ?? [-180, -60, 180, 75]);
}

export function showNeighbors(map: MapLibreMap, from: Position, neighbors: Neighbor[], margin = 0.2): void {
  const bounds = new LngLatBounds(from, from);
  for (const neighbor of neighbors) {
    for (const at of greatCircle(from, nearestOn(neighbor, from))) bounds.extend(at);
    // A shape around the marker is shown whole.
    const paths = neighbor.distance === 0 ? pathsOf(neighbor.geometry).filter(({ length }) => length > 0) : [];
    for (const path of paths) for (const at of unwrap(path, from[0])) bounds.extend(at);
  }
  fit(map, bounds, margin);
}
