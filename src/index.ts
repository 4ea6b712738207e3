export { InputError } from './core/errors.ts';
export type { Box } from './geo/box.ts';
export { type EngineName, GeoIndex, type GeoIndexOptions } from './geo/geo-index.ts';
export { geodesic } from './geo/geodesic.ts';
export type { Place, Places } from './geo/places.ts';
export { EARTH_RADIUS, haversine } from './geo/sphere.ts';
export { evaluate } from './learn/evaluation/evaluate.ts';
export type {
  Evaluation,
  LabelEvaluation,
  LabelOptions,
  ValueEvaluation,
  ValueOptions,
} from './learn/evaluation/types.ts';
export type { Label } from './learn/labels.ts';
export type { ModelOptions } from './learn/model.ts';
export type { Weights } from './learn/weights.ts';
export {
  type ClassifierOptions,
  type Estimate,
  type Estimates,
  KnnClassifier,
  KnnRegressor,
  type Prediction,
  type Predictions,
} from './query/models.ts';
export type { Neighbor, NeighborTable, SearchOptions } from './search/options.ts';
export type { SaveOptions } from './search/saved.ts';
export type { SearchIndex } from './search/search-index.ts';
export type { GeoJsonGeometry } from './shape/geometry.ts';
export { Shape } from './shape/shape.ts';
export { ShapeIndex } from './shape/shape-index.ts';
export { BallTree, type BallTreeOptions } from './vector/ball-tree.ts';
export { cosine, type DistanceFunction, euclidean, type MetricName, manhattan } from './vector/metrics.ts';
export { type FittedScale, fitScale, type Scaling } from './vector/scale.ts';
export type { Vector, Vectors } from './vector/vectors.ts';
