// How far the voters were. A score earned among close neighbors says little about locations that lie far from any.
import type { SearchIndex } from '../../search/search-index.ts';
import { Quantiles } from './quantiles.ts';
import type { Scoring, Task } from './scoring.ts';
import type { Band, EvaluateOptions, RangeComparison, Spread } from './types.ts';

/** Each band ends between two of these quantiles. They crowd toward the far end, where the score usually falls. */
const BAND_ENDS = [
  [0.05, 0.15],
  [0.2, 0.35],
  [0.45, 0.6],
  [0.7, 0.8],
  [0.87, 0.93],
  [0.96, 0.985],
];
/** Queries are clearly farther off when this share of them lies where a tenth of the scored rows did. */
const FAR_SHARE = 0.25;

/** The band of a row that had no voter. */
export const NO_BAND = -1;

const spreadOf = (set: Quantiles): Spread => ({ median: set.at(0.5), p90: set.at(0.9) });

/** The roundest number from `low` to `high`, or else `low` rounded up to three digits. */
function roundest(low: number, high: number): number {
  const power = Math.floor(Math.log10(low));
  let edge = low;
  for (const [step, exponent] of [
    [1, power + 1],
    ...[0, 1, 2].flatMap((digit) => [5, 1].map((unit) => [unit, power - digit])),
  ]) {
    edge = Number(`${Math.ceil(low / Number(`${step}e${exponent}`)) * step}e${exponent}`);
    if (edge <= high) break;
  }
  // Rounding may leave it just short, and a subnormal has no round neighbor.
  return edge >= low && edge < Infinity ? edge : low;
}

/** Round upper edges that share out each set of distances, however wide or narrow its spread. */
export function edgesFor(sets: Quantiles[]): number[] {
  const positive = sets.filter((set) => set.count > set.zeros);
  const edges = [0];
  for (const set of positive) {
    for (const [low, high] of BAND_ENDS.map((shares) => shares.map((share) => set.amongPositive(share)))) {
      if (!edges.some((edge) => edge >= low && edge <= high)) edges.push(roundest(low, high));
    }
  }
  const most = Math.max(0, ...positive.map((set) => set.at(1)));
  if (most > Math.max(...edges)) edges.push(roundest(most, 1.25 * most));
  return [...new Set(edges)].sort((a, b) => a - b);
}

/** Each distance's band, by their upper edges. */
function bandsOf(distances: Float64Array, edges: number[]): { bandAt: Int8Array; counts: Int32Array } {
  const bandAt = new Int8Array(distances.length).fill(NO_BAND);
  const counts = new Int32Array(edges.length);
  const ends = Float64Array.from(edges);
  for (let i = 0; i < distances.length; i++) {
    let band = 0;
    for (let edge = 0; edge < ends.length; edge++) band += +(distances[i] > ends[edge]);
    if (band === ends.length) continue;
    bandAt[i] = band;
    counts[band]++;
  }
  return { bandAt, counts };
}

export interface Range {
  distances: Spread | null;
  unanswered: number;
  nearest: Float64Array;
  /** Those that hold a row or a query. */
  bands: Band[];
  /** For each row of the scoring, its place in `bands`. */
  bandAt: Int8Array;
  queries?: RangeComparison;
}

export function measureRange<Points>(
  index: SearchIndex<unknown, Points>,
  { canVote }: Task,
  scoring: Scoring,
  { queries, metric }: EvaluateOptions<Points>,
): Range {
  const ofRows = new Quantiles(scoring.distances);
  const toQueries = queries
    ? index.nearestMany(queries, { k: 1, metric, filter: canVote }).distances
    : new Float64Array(0);
  const ofQueries = new Quantiles(toQueries);
  const edges = edgesFor([ofRows, ofQueries]);
  const { bandAt, counts } = bandsOf(scoring.distances, edges);
  const queryCounts = bandsOf(toQueries, edges).counts;
  const bands: Band[] = [];
  const places = edges.map((to, i) => {
    const band: Band = { from: edges[i - 1] ?? 0, to, rows: counts[i], ...(queries && { queries: queryCounts[i] }) };
    return band.rows > 0 || band.queries ? bands.push(band) - 1 : NO_BAND;
  });
  for (let i = 0; i < bandAt.length; i++) if (bandAt[i] !== NO_BAND) bandAt[i] = places[bandAt[i]];

  const distances = ofRows.count > 0 ? spreadOf(ofRows) : null;
  const nearest = new Float64Array(scoring.size).fill(Infinity);
  for (let i = 0; i < scoring.rows.length; i++) nearest[scoring.rows[i]] = scoring.distances[i];
  const range: Range = { distances, nearest, unanswered: scoring.rows.length - ofRows.count, bands, bandAt };
  if (ofQueries.count === 0 || distances === null) return range;
  const beyond =
    toQueries.filter((distance) => distance > distances.p90 && distance < Infinity).length / ofQueries.count;
  return {
    ...range,
    queries: { count: ofQueries.count, distances: spreadOf(ofQueries), beyond, isShorter: beyond >= FAR_SHARE },
  };
}
