// How far the voters were. A score earned among close neighbors says little about locations that lie far from any.
import type { SearchIndex } from '../../search/search-index.ts';
import type { Task, Trials } from './trials.ts';
import type { Band, RangeComparison, Spread } from './types.ts';

const MAX_BANDS = 12;
/** Queries are clearly farther off when this share of them lies where a tenth of the scored rows did. */
const FAR_SHARE = 0.25;

const quantile = (sorted: Float64Array, share: number) => sorted[Math.ceil(share * sorted.length) - 1];
const spreadOf = (sorted: Float64Array): Spread => ({ median: quantile(sorted, 0.5), p90: quantile(sorted, 0.9) });
const finiteSorted = (distances: Float64Array) => distances.filter((distance) => distance < Infinity).sort();

/** Round upper edges, such as 100, 200, 500, that cover the distances with the rarest extremes lumped in. */
function edgesFor(sets: Float64Array[]): number[] {
  const positive = sets.map((set) => set.filter((distance) => distance > 0)).filter((set) => set.length > 0);
  if (positive.length === 0) return [0];
  const low = Math.min(...positive.map((set) => quantile(set, 0.02)));
  const high = Math.max(...positive.map((set) => quantile(set, 0.995)));
  const most = Math.max(...positive.map((set) => set[set.length - 1]));
  const ladder = (steps: number[], to: number) => {
    const edges: number[] = [];
    for (let power = Math.floor(Math.log10(low)); ; power++) {
      for (const edge of steps.map((step) => Number(`${step}e${power}`))) {
        if (edge >= low) edges.push(edge);
        if (edge >= to) return edges;
      }
    }
  };
  const ladders = [[1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8], [1, 2, 5], [1, 3], [1]];
  const steps = ladders.find((candidate) => ladder(candidate, high).length <= MAX_BANDS) ?? [1];
  const edges = ladder(steps, high).slice(-MAX_BANDS, -1);
  return [0, ...edges, ladder(steps, most).at(-1) as number];
}

export interface Range {
  distances: Spread | null;
  unanswered: number;
  /** Each band with the positions of its rows in the trials. */
  bands: { band: Band; members: number[] }[];
  queries?: RangeComparison;
}

export function measureRange<Points>(
  index: SearchIndex<unknown, Points>,
  { canVote }: Task,
  trials: Trials,
  queries: Points | undefined,
): Range {
  const earned = finiteSorted(trials.distances);
  const used = queries && finiteSorted(index.nearestMany(queries, { k: 1, filter: canVote }).distances);
  const edges = edgesFor(used ? [earned, used] : [earned]);
  const bands = edges.map((to, i) => {
    const band: Band = { from: edges[i - 1] ?? 0, to, rows: 0, ...(used && { queries: 0 }) };
    return { band, members: [] as number[] };
  });
  const bandOf = (distance: number) => bands.find(({ band }) => distance <= band.to);
  for (let i = 0; i < trials.distances.length; i++) bandOf(trials.distances[i])?.members.push(i);
  for (const { band, members } of bands) band.rows = members.length;
  for (const distance of used || []) {
    const { band } = bandOf(distance) as { band: Required<Band> };
    band.queries++;
  }

  const distances = earned.length > 0 ? spreadOf(earned) : null;
  const range: Range = {
    distances,
    unanswered: trials.rows.length - earned.length,
    bands: bands.filter(({ band }) => band.rows > 0 || band.queries),
  };
  if (!used || used.length === 0 || distances === null) return range;
  const beyond = used.filter((distance) => distance > distances.p90).length / used.length;
  return {
    ...range,
    queries: { count: used.length, distances: spreadOf(used), beyond, isShorter: beyond >= FAR_SHARE },
  };
}
