// Sorts candidates by key, then by position. Keys near a query are spread evenly enough that
// one counting pass leaves them almost in order, and that pass has no branch to mispredict, which is what a comparison
// sort pays for.
import * as shared from './scratch.ts';

const { scratch } = shared;

/** Up to this many, insertion beats counting. */
const FEW = 8;
/** A bucket with more than this is sorted again on its own. */
const LARGEST_BUCKET = 24;
/** Buckets for a rough selection. */
const COARSE = 64;
/** The spare arrays never change, so the compiler folds in their addresses and lengths. Longer runs are parted first. */
const SPARE = 4096;
const spareValues = new Float64Array(SPARE);
const spareIds = new Int32Array(SPARE);
const spareBuckets = new Int32Array(SPARE);
/** The least and the greatest value of the run that was last counted. */
const range = new Float64Array(2);
const starts = new Int32Array(2 * SPARE);

/** Sorts the first `count` distances and rows instead, by lending them the place of the keys and positions. */
export function rankAnswer(count: number): void {
  exchange(count);
  rank(count);
  exchange(count);
}

function exchange(count: number): void {
  const { keys, positions, distances, rows } = scratch;
  for (let i = 0; i < count; i++) {
    const key = keys[i];
    const position = positions[i];
    keys[i] = distances[i];
    positions[i] = rows[i];
    distances[i] = key;
    rows[i] = position;
  }
}

/** Sorts the first `count` keys and positions together. */
export function rank(count: number): void {
  const { keys, positions } = scratch;
  if (count > FEW) roughSort(0, count);
  for (let i = 1, largest = keys[0]; i < count; i++) {
    const value = keys[i];
    if (largest < value) {
      largest = value;
      continue;
    }
    const id = positions[i];
    let slot = i;
    for (; slot > 0; slot--) {
      const before = keys[slot - 1];
      if (before < value || (before === value && positions[slot - 1] < id)) break;
      keys[slot] = before;
      positions[slot] = positions[slot - 1];
    }
    keys[slot] = value;
    positions[slot] = id;
  }
}

/** Copies a run to the spare arrays and counts it into buckets of equal width. False if it is too narrow for that. */
function countBuckets(from: number, count: number, buckets: number): boolean {
  const { keys, positions } = scratch;
  let least = keys[from];
  let most = least;
  for (let i = 0; i < count; i++) {
    const value = keys[(from + i) | 0];
    spareValues[i] = value;
    spareIds[i] = positions[(from + i) | 0];
    if (value < least) least = value;
    if (value > most) most = value;
  }
  const perUnit = (buckets - 1) / (most - least);
  range[0] = least;
  range[1] = most;
  if (perUnit === Infinity) return false;
  for (let bucket = 0; bucket < buckets; bucket++) starts[bucket] = 0;
  for (let i = 0; i < count; i++) {
    const bucket = ((spareValues[i] - least) * perUnit) | 0;
    spareBuckets[i] = bucket;
    starts[bucket] = (starts[bucket] + 1) | 0;
  }
  return true;
}

/** A value that at least `k` of the first `count` don't exceed, and not many more. It costs a third of a sort. */
export function roughKth(count: number, k: number): number {
  if (count > SPARE) return Infinity;
  if (!countBuckets(0, count, COARSE)) return range[1];
  let full = 0;
  for (let seen = 0; seen < k; full++) seen += starts[full];
  return Math.min(range[1], (range[0] + (full * (range[1] - range[0])) / (COARSE - 1)) * (1 + 2 ** -48));
}

/** Leaves every entry at most LARGEST_BUCKET slots from where it belongs. */
function roughSort(from: number, to: number): void {
  const { keys, positions } = scratch;
  const count = to - from;
  if (count > SPARE) {
    const middle = partition(from, to);
    roughSort(from, middle);
    roughSort(middle, to);
    return;
  }
  const buckets = 2 * count;
  if (!countBuckets(from, count, buckets)) {
    if (range[0] === range[1]) positions.subarray(from, to).sort();
    return;
  }
  let crowded = 0;
  for (let bucket = 0, total = from; bucket < buckets; bucket++) {
    const size = starts[bucket];
    crowded |= (LARGEST_BUCKET - size) | 0;
    starts[bucket] = total;
    total = (total + size) | 0;
  }
  for (let i = 0; i < count; i++) {
    const bucket = spareBuckets[i];
    const slot = starts[bucket];
    starts[bucket] = (slot + 1) | 0;
    keys[slot] = spareValues[i];
    positions[slot] = spareIds[i];
  }
  if (crowded >= 0) return;
  const ends = starts.slice(0, buckets);
  for (let bucket = 0, start = from; bucket < buckets; start = ends[bucket++]) {
    if (ends[bucket] - start > LARGEST_BUCKET) roughSort(start, ends[bucket]);
  }
}

/** One step of quicksort: all before the returned slot rank ahead of all after it. Positions are distinct. */
function partition(from: number, to: number): number {
  const { keys, positions } = scratch;
  const pivot = from + Math.floor(Math.random() * (to - from - 1));
  const value = keys[pivot];
  const id = positions[pivot];
  for (let low = from, high = to - 1; ; low++, high--) {
    while (keys[low] < value || (keys[low] === value && positions[low] < id)) low++;
    while (keys[high] > value || (keys[high] === value && positions[high] > id)) high--;
    if (low >= high) return high + 1;
    const lowValue = keys[low];
    const lowId = positions[low];
    keys[low] = keys[high];
    positions[low] = positions[high];
    keys[high] = lowValue;
    positions[high] = lowId;
  }
}
