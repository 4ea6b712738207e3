// Every engine and metric behind one face, so that one suite runs them all.
import { ENGINES, GeoIndex } from '../../src/geo/geo-index.ts';
import { haversine } from '../../src/geo/sphere.ts';
import { BallTree } from '../../src/vector/ball-tree.ts';
import { cosine, euclidean, manhattan } from '../../src/vector/metrics.ts';
import { pick, placeShapes, vectorShapes } from './generators.ts';

export function chebyshev(a, b) {
  let most = 0;
  for (let i = 0; i < a.length; i++) most = Math.max(most, Math.abs(a[i] - b[i]));
  return most;
}

const geoSpace = (engine) => ({
  name: engine,
  shapes: Object.keys(placeShapes),
  source: (shape, random) => placeShapes[shape](random),
  distance: haversine,
  build: (points, leafSize?) => GeoIndex.from(points, { engine, leafSize }),
  load: (saved) => GeoIndex.load(saved),
  flat: (points) => ({ lat: Float64Array.from(points, ({ lat }) => lat), lon: points.map(({ lon }) => lon) }),
});

const vectorSpace = (name, distance, metric = name) => ({
  name,
  shapes: Object.keys(vectorShapes),
  source: (shape, random, dimensions = pick(random, [1, 2, 3, 5, 17, 35])) => vectorShapes[shape](random, dimensions),
  distance,
  build: (points, leafSize?) => BallTree.from(points, { metric, leafSize }),
  load: (saved) => BallTree.load(saved, name === 'custom' ? { metric } : {}),
  flat: (points) => ({ data: Float64Array.from(points.flat()), dimensions: points[0].length }),
});

export const spaces = [
  ...ENGINES.map(geoSpace),
  vectorSpace('euclidean', euclidean),
  vectorSpace('manhattan', manhattan),
  vectorSpace('cosine', cosine),
  vectorSpace('custom', chebyshev, chebyshev),
];
