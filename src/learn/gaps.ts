// Draws the places to predict from the others, each with a gap around it of any size from itself alone to much of the map.
import { passing } from '../core/arrays.ts';
import { sample, seeded } from '../core/random.ts';
import { forEach, type Steps } from '../core/steps.ts';
import type { Gap } from '../search/gaps.ts';
import type { SearchIndex } from '../search/search-index.ts';

const SEED = 16;
/** The largest gap holds this share of the places. */
const WIDEST = 1 / 3;

/**
 * `alone` places are left out by themselves, and `wider` with others. Those gaps are as often tens of places wide as
 * hundreds or thousands, and a place may lie anywhere in its own. Only rows that `takesPart` count,
 * and `positions` are theirs.
 */
export function* drawGaps(
  index: SearchIndex,
  takesPart: ((row: number) => boolean) | undefined,
  { alone, wider }: { alone: number; wider: number },
): Steps<{ gaps: Gap[]; positions: Int32Array }> {
  const { rowAt } = index;
  const positions = yield* passing(index.size, (position) => takesPart?.(rowAt[position]) ?? true);
  const places = positions.length;
  const random = seeded(SEED);
  const gaps: Gap[] = [];
  function add(place: number, width: number): void {
    const first = place - Math.floor(random() * width);
    const end = positions[Math.min(places, first + width) - 1] + 1;
    gaps.push({ row: rowAt[positions[place]], position: positions[place], start: positions[Math.max(0, first)], end });
  }
  const single = sample(places, alone, random);
  yield* forEach(single.length, (at) => add(single[at], 1));
  yield* forEach(places > 1 ? wider : 0, (at) =>
    add(Math.floor(((at + random()) * places) / wider), Math.round(2 * Math.max(1, (WIDEST * places) / 2) ** random())),
  );
  return { gaps, positions };
}
