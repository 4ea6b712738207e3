// Finds gaps to score across, so that the scored rows lie as far from their voters as the queries will. This is nearest
// neighbour distance matching (Milà and others, 2022), but on the distance to the eighth voter as well as to the first:
// a place at the edge of a dense town and one in sparse country may be equally far from their nearest.
import { sample, seeded } from '../../core/random.ts';
import { finish } from '../../core/steps.ts';
import type { Gap } from '../../search/gaps.ts';
import type { SearchIndex, Visitor } from '../../search/search-index.ts';
import { BallTree } from '../../vector/ball-tree.ts';
import { drawGaps } from '../gaps.ts';
import type { EvaluateOptions, Expectation, RangeComparison } from './types.ts';

export interface Matching {
  /** What the gaps are positions of. */
  index: SearchIndex;
  gaps: Gap[];
  /** The share of the queries that lie far beyond every gap, so that nothing here says how they will fare. */
  unmatched: number;
}

const FAR_VOTER = 8;
const CANDIDATES = { alone: 10_000, wider: 20_000, perPlace: 20 };
const SCORED = { fewest: 4000, most: 8000 };
/** A query takes its gaps at random from this many of the most similar, so that no few gaps stand for all. */
const MOST_SIMILAR = 12;
/** A query this many times farther off than the widest gap is not matched by it. */
const MOST_STRETCH = 2;
const SEED = 17;

/** Returns a visitor that keeps two distances for each query, and the array in which it does. */
function recorder(count: number): [Visitor, Float64Array] {
  const pairs = new Float64Array(2 * count);
  const visit: Visitor = (query, _, distances, found) => {
    pairs[2 * query] = found > 0 ? distances[0] : Infinity;
    pairs[2 * query + 1] = found > 0 ? distances[found - 1] : Infinity;
  };
  return [visit, pairs];
}

/** Undefined if there are no queries, or no rows that could be left out. */
export function matchQueries<Points>(
  given: SearchIndex<unknown, Points>,
  canVote: ((row: number) => boolean) | undefined,
  { queries, metric, maxDistance = Infinity }: EvaluateOptions<Points>,
): Matching | undefined {
  const count = queries ? given.count(queries) : 0;
  if (count === 0 || given.shapeCount > 0) return undefined;
  const search = { k: FAR_VOTER, metric, filter: canVote };
  const [visitQuery, wanted] = recorder(count);
  given.forEachNearest(queries as Points, search, visitQuery);

  const index = given.asTree();
  const wider = Math.min(CANDIDATES.wider, CANDIDATES.perPlace * index.size);
  const { gaps: drawn } = finish(drawGaps(index, canVote, { alone: CANDIDATES.alone, wider }));
  const [visitGap, all] = recorder(drawn.length);
  index.visitAcross(drawn, 0, drawn.length, search, visitGap);
  const candidates = drawn.filter((_, gap) => all[2 * gap] < Infinity);
  const offered = all.filter((distance) => distance < Infinity);
  if (candidates.length === 0) return undefined;

  const positive = offered.filter((distance) => distance > 0).sort();
  const floor = positive[Math.floor(positive.length / 200)] ?? 1;
  const toLogs = (distances: Float64Array) => ({
    data: distances.map((distance) => Math.log(distance + floor)),
    dimensions: 2,
  });
  const random = seeded(SEED);
  const asked = sample(count, SCORED.most, random);
  const repeats = Math.ceil(SCORED.fewest / asked.length);
  const k = Math.min(MOST_SIMILAR * Math.ceil(Math.sqrt(repeats)), candidates.length);
  const askedPairs = Float64Array.from({ length: 2 * asked.length }, (_, at) => wanted[2 * asked[at >> 1] + (at & 1)]);
  const { indices } = BallTree.from(toLogs(offered)).nearestMany(toLogs(askedPairs), { k });
  const gaps = Array.from(
    { length: repeats * asked.length },
    (_, at) => candidates[indices[k * Math.floor(at / repeats) + Math.floor(random() * k)]],
  );

  const widest = offered.reduce((most, distance, at) => (at % 2 === 0 ? Math.max(most, distance) : most), 0);
  // Where gaps reach out of range, they stand for every query beyond: neither gets an answer.
  const reach = widest > maxDistance ? Infinity : MOST_STRETCH * widest;
  const beyond = wanted.filter((distance, at) => at % 2 === 0 && distance > reach).length;
  return { index, gaps: gaps.sort((a, b) => a.position - b.position), unmatched: beyond / count };
}

/** The member `queries` of an evaluation, if it has scores at their distances. */
export function withExpectation<Scores>(
  { queries }: { queries?: RangeComparison },
  matching: Matching | undefined,
  scored: Pick<Expectation<Scores>, 'results' | 'baseline'> | undefined,
  best: number,
) {
  if (!queries || !matching || !scored) return undefined;
  const { results, baseline } = scored;
  return { queries: { ...queries, expected: results[best], results, baseline, unmatched: matching.unmatched } };
}
