// Seeded shapes, and their distances by brute force. Nothing here is shared with the product.
import { orient2d } from 'robust-predicates';
import { pick, type Random, times } from './generators.ts';

export const polygon = (...rings) => ({ type: 'Polygon', coordinates: rings.map((ring) => [...ring, ring[0]]) });
export const line = (...coordinates) => ({ type: 'LineString', coordinates });
export const corners = (west, south, east, north) => [
  [west, south],
  [east, south],
  [east, north],
  [west, north],
];
export const box = (west, south, east, north) => polygon(corners(west, south, east, north));
export const circle = (lon, lat, radius, count) =>
  polygon(
    times(count, (i) => [
      lon + radius * Math.cos((2 * Math.PI * i) / count),
      lat + radius * Math.sin((2 * Math.PI * i) / count),
    ]),
  );

/** Each point, line and polygon, as its paths. */
export function partsOf(geometry) {
  const { type, coordinates } = geometry;
  if (type === 'GeometryCollection') return geometry.geometries.flatMap(partsOf);
  if (type.startsWith('Multi'))
    return coordinates.flatMap((part) => partsOf({ type: type.slice(5), coordinates: part }));
  if (type === 'Polygon') return [{ isArea: true, paths: coordinates }];
  return [{ isArea: false, paths: [type === 'Point' ? [coordinates, coordinates] : coordinates] }];
}

export const edgesOf = (paths) => paths.flatMap((path) => path.slice(1).map((to, at) => [path[at], to]));
const isBetween = (value, a, b) => value >= Math.min(a, b) && value <= Math.max(a, b);

/** For shapes with no jump: their longitudes may run past 180. */
export function covers(geometry, { lat, lon }): boolean {
  return partsOf(geometry).some(({ isArea, paths }) =>
    [-360, 0, 360].some((turn) => {
      let isInside = false;
      for (const [[fromLon, ay], [toLon, by]] of edgesOf(paths)) {
        if (Math.abs(lat) === 90 && (ay === lat || by === lat)) return true;
        const [ax, bx] = [fromLon + turn, toLon + turn];
        const side = orient2d(ax, ay, bx, by, lon, lat);
        if (side === 0 && isBetween(lon, ax, bx) && isBetween(lat, ay, by)) return true;
        if (ay > lat !== by > lat && side < 0 === by > ay) isInside = !isInside;
      }
      return isArea && isInside;
    }),
  );
}

function metres(from, lon, lat): number {
  const [a, b, across] = [from.lat, lat, lon - from.lon].map((degrees) => (degrees * Math.PI) / 180);
  const east = Math.cos(b) * Math.sin(across);
  const north = Math.sin(b - a) + 2 * Math.sin(a) * Math.cos(b) * Math.sin(across / 2) ** 2;
  const up = Math.sin(a) * Math.sin(b) + Math.cos(a) * Math.cos(b) * Math.cos(across);
  return 6_371_008.8 * Math.atan2(Math.hypot(east, north), up);
}

/** Samples an edge, and narrows in on each sample that is lower than those beside it. */
function metresToEdge(place, [[ax, ay], [bx, by]]): number {
  const at = (share) => metres(place, ax + share * (bx - ax), ay + share * (by - ay));
  const steps = 2 + Math.ceil((Math.abs(bx - ax) + Math.abs(by - ay)) / 4);
  const samples = times(steps + 1, (step) => at(step / steps));
  let least = Math.min(...samples);
  for (const [step, sample] of samples.entries()) {
    if (sample > samples[step - 1] || sample > samples[step + 1]) continue;
    let [low, high] = [Math.max(0, step - 1) / steps, Math.min(steps, step + 1) / steps];
    for (let round = 0; round < 48; round++) {
      const [left, right] = [0.45 * high + 0.55 * low, 0.55 * high + 0.45 * low];
      if (at(left) < at(right)) high = right;
      else low = left;
    }
    least = Math.min(least, at(low));
  }
  return least;
}

export function metresTo(geometry, place): number {
  if (covers(geometry, place)) return 0;
  return Math.min(...partsOf(geometry).flatMap(({ paths }) => edgesOf(paths).map((edge) => metresToEdge(place, edge))));
}

const clamp = (lat) => Math.max(-90, Math.min(90, lat));
const signed = (random) => 2 * random() - 1;

/** Each gives a source of positions. Those on a grid share vertices and edges, and queries fall exactly on both. */
export const scenes = {
  grid: (random) => () => [Math.round(8 * random()) / 4, 50 + Math.round(8 * random()) / 4],
  town: (random) => () => [2.3 + 0.02 * signed(random), 48.8 + 0.02 * signed(random)],
  specks: (random) => () => [-71.1 + 1e-9 * signed(random), 42.3 + 1e-9 * signed(random)],
  slivers(random) {
    return () => {
      const along = 3 * random();
      return [10 + along, 20 + along / 3 + pick(random, [0, 1e-14, 1e-9]) * signed(random)];
    };
  },
  continents: (random) => () => [85 * signed(random), 90 * signed(random)],
  pole: (random) => () => [15 * Math.round(6 * signed(random)), clamp(89 + Math.round(6 * signed(random)) / 4)],
  dateLine: (random) => () => [180 + pick(random, [-2, -2, 0, 2, 2]), Math.round(8 * signed(random)) / 4],
};

export function randomShape(random: Random, position, areasOnly = false) {
  const path = (least) => times(least + Math.floor(12 * random() ** 3), position);
  const area = () => polygon(...times(random() < 0.3 ? 2 : 1, () => path(3)));
  const areas = [area, area, () => ({ type: 'MultiPolygon', coordinates: times(2, () => area().coordinates) })];
  const others = [
    () => line(...path(2)),
    () => ({ type: 'MultiLineString', coordinates: [path(2), path(2)] }),
    () => ({ type: 'Point', coordinates: position() }),
    () => ({ type: 'MultiPoint', coordinates: path(1) }),
    () => ({ type: 'GeometryCollection', geometries: [area(), line(...path(2))] }),
  ];
  return pick(random, areasOnly ? areas : [...areas, ...others])();
}

export const placeAt = ([lon, lat]) => ({ lat, lon: lon > 180 ? lon - 360 : lon });
