// Enough of a table's places to draw it, in an answer of a bounded size.
import { finish } from '../../core/steps.ts';
import { turnsOf } from '../../shape/antimeridian.ts';
import { countVertices, forEachPart, type GeoJsonGeometry, type Position } from '../../shape/geometry.ts';
import type { PlaceRows } from '../../table/geometry.ts';
import type { Table } from '../../table/table.ts';

const SAMPLED_ROWS = 5000;
const SAMPLED_VERTICES = 100_000;
/** A thinned path keeps about this many vertices at least, so that a small shape beside large ones keeps its form. */
const FEWEST_VERTICES = 12;
const LONGEST_LABEL = 100;

/** Rows from all through the table, and the outermost, which are the likeliest to be mistakes. */
function sampleRows({ lat, lon }: PlaceRows, size: number): number[] {
  const count = Math.min(size, SAMPLED_ROWS);
  const rows = new Set(Array.from({ length: count }, (_, at) => Math.floor((at * size) / count)));
  for (const axis of size > count ? [lat, lon] : []) {
    let [least, most] = [0, 0];
    for (let row = 1; row < size; row++) {
      if (axis[row] < axis[least]) least = row;
      if (axis[row] > axis[most]) most = row;
    }
    rows.add(least).add(most);
  }
  return [...rows];
}

/** Longitudes run on past 180°, since a thinned edge could be read as going either way round. */
function thinPath(path: Position[], isRing: boolean, stride: number): Position[] {
  const turns = turnsOf(path, isRing);
  const step = Math.max(1, Math.min(stride, Math.floor(path.length / FEWEST_VERTICES)));
  return path.flatMap(([lon, lat], at) =>
    at % step === 0 || at === path.length - 1 ? [[lon + 360 * (turns?.[at] ?? 0), lat]] : [],
  );
}

/** Keeps one vertex in `stride`. Parts and holes that are shorter than that count together, and most are left out. */
function thin(shape: GeoJsonGeometry, stride: number): GeoJsonGeometry {
  const parts: GeoJsonGeometry[] = [];
  let due = 0;
  function isKept({ length }: Position[]): boolean {
    due -= length;
    if (due > 0 && length < stride) return false;
    due = stride;
    return true;
  }
  forEachPart(shape, (kind, [first, ...holes]) => {
    if (!isKept(first)) return;
    const paths = [first, ...holes.filter(isKept)].map((path) => thinPath(path, kind === 'polygon', stride));
    if (kind === 'polygon') parts.push({ type: 'Polygon', coordinates: paths });
    else if (kind === 'line') parts.push({ type: 'LineString', coordinates: paths[0] });
    else parts.push({ type: 'Point', coordinates: paths[0][0] });
  });
  return parts.length === 1 ? parts[0] : { type: 'GeometryCollection', geometries: parts };
}

/** A FeatureCollection whose only property is `label`. */
export function sampleOf(table: Table, label: string | undefined) {
  const places = table.geometry.asPlaces('The file', 'Use the nearmost command');
  const labels = label === undefined ? undefined : finish(table.column(label));
  const rows = sampleRows(places, table.size);
  const vertices = rows.reduce((sum, row) => sum + countVertices(places.shape(row)), 0);
  const stride = Math.ceil(vertices / SAMPLED_VERTICES);
  const features = rows.map((row) => {
    const shape = places.shape(row);
    return {
      type: 'Feature',
      geometry: shape ? thin(shape, stride) : { type: 'Point', coordinates: [places.lon[row], places.lat[row]] },
      properties: { label: labels?.label(labels.entryOf(row))?.slice(0, LONGEST_LABEL) ?? null },
    };
  });
  return { type: 'FeatureCollection', features };
}
