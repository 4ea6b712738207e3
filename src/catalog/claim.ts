// The search of a claim. It runs while its write is planned, so no other write comes between it and the patch.
import { checkFilter, type Hit, type NearestQuery } from '../collection/collection.ts';
import type { ItemPlanner } from '../collection/planner.ts';
import { NO_QUERY, refuseQueryNames } from '../collection/query-cells.ts';
import { Refusal } from '../core/errors.ts';
import { checkOptionNames, checkValues } from '../core/options.ts';
import { runQuery, type Signal } from '../core/scheduler.ts';
import type { Steps } from '../core/steps.ts';
import type { Place } from '../geo/places.ts';
import { ask, neighborsOf } from '../query/ask.ts';
import { CLAIM_OPTIONS } from '../query/options.ts';
import { type Question, toQuestion } from '../query/question.ts';
import type { Item } from '../table/item.ts';
import { PlaceGeometry } from '../table/places.ts';
import type { Segment } from '../table/segment.ts';

export interface ClaimOptions extends Pick<NearestQuery, keyof typeof CLAIM_OPTIONS> {
  /** Seconds until the claimed item expires. Without it, its expiry is kept. */
  ttl?: number;
  /** Nothing is claimed if it aborts before the search has ended. */
  signal?: Signal;
}

const PLACES = new PlaceGeometry();
const OPTION_NAMES = [...Object.keys(CLAIM_OPTIONS), 'ttl', 'signal'];

export function checkClaim(point: Place, options: ClaimOptions): void {
  checkOptionNames(options, OPTION_NAMES);
  checkValues(CLAIM_OPTIONS, options);
  checkFilter(options.filter);
  refuseQueryNames(options.filter, NO_QUERY);
  PLACES.check(point);
}

function* search(
  segments: readonly Segment[],
  question: Question,
  point: Place,
  current: (id: string) => Item | undefined,
): Steps<Hit | undefined> {
  for (;;) {
    const [found] = neighborsOf(yield* ask(segments, question, { point }, { neighbors: true }), 0);
    if (found === undefined) return undefined;
    const { table, row, distance } = found;
    const item = current(table.ids.at(row));
    if (item) return { item, distance };
    // It has expired since the segments were taken.
    question.after = { distance, rank: table.rank(row) };
  }
}

/** The nearest match, as the writes that are planned so far leave the collection. */
export async function nearestPlanned(planner: ItemPlanner, name: string, point: Place, options: ClaimOptions) {
  const { signal } = options;
  const segments = await planner.segments(name);
  const question = toQuestion('nearest', { ...options, k: 1 });
  const current = (id: string) => planner.current(name, id, undefined);
  const hit = await runQuery(search(segments, question, point, current), signal);
  // Nobody would learn which item was taken, so nobody would give it back.
  if (signal?.aborted) throw new Refusal('unavailable', 'Nothing was claimed, because the caller left.');
  return hit;
}
