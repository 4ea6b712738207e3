// Sorts candidates by a value (a key or a distance), then by an id. Values near a query are spread evenly enough that
// one counting pass leaves them almost in order, and that pass has no branch to mispredict, which is what a comparison
// sort pays for.

/** Up to this many, insertion beats counting. */
const FEW = 8;
/** A bucket with more than this is sorted again on its own. */
const CROWD = 24;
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

/** Sorts the slots `from..to` of both arrays together. */
export function rank(values: Float64Array, ids: Int32Array, from: number, to: number): void {
  if (to - from > FEW) roughSort(values, ids, from, to);
  for (let i = from + 1, largest = values[from]; i < to; i++) {
    const value = values[i];
    if (largest < value) {
      largest = value;
      continue;
    }
    const id = ids[i];
    let slot = i;
    for (; slot > from; slot--) {
      const before = values[slot - 1];
      if (before < value || (before === value && ids[slot - 1] < id)) break;
      values[slot] = before;
      ids[slot] = ids[slot - 1];
    }
    values[slot] = value;
    ids[slot] = id;
  }
}

/** Copies a run to the spare arrays and counts it into buckets of equal width. False if it is too narrow for that. */
function countBuckets(values: Float64Array, ids: Int32Array, from: number, count: number, buckets: number): boolean {
  let least = values[from];
  let most = least;
  for (let i = 0; i < count; i++) {
    const value = values[(from + i) | 0];
    spareValues[i] = value;
    spareIds[i] = ids[(from + i) | 0];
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
export function roughKth(values: Float64Array, ids: Int32Array, count: number, k: number): number {
  if (count > SPARE) return Infinity;
  if (!countBuckets(values, ids, 0, count, COARSE)) return range[1];
  let full = 0;
  for (let seen = 0; seen < k; full++) seen += starts[full];
  return Math.min(range[1], (range[0] + (full * (range[1] - range[0])) / (COARSE - 1)) * (1 + 2 ** -48));
}

/** Leaves every entry at most CROWD slots from where it belongs. */
function roughSort(values: Float64Array, ids: Int32Array, from: number, to: number): void {
  const count = to - from;
  if (count > SPARE) {
    const middle = partition(values, ids, from, to);
    roughSort(values, ids, from, middle);
    roughSort(values, ids, middle, to);
    return;
  }
  const buckets = 2 * count;
  if (!countBuckets(values, ids, from, count, buckets)) {
    if (range[0] === range[1]) ids.subarray(from, to).sort();
    return;
  }
  let crowded = 0;
  for (let bucket = 0, total = from; bucket < buckets; bucket++) {
    const size = starts[bucket];
    crowded |= (CROWD - size) | 0;
    starts[bucket] = total;
    total = (total + size) | 0;
  }
  for (let i = 0; i < count; i++) {
    const bucket = spareBuckets[i];
    const slot = starts[bucket];
    starts[bucket] = (slot + 1) | 0;
    values[slot] = spareValues[i];
    ids[slot] = spareIds[i];
  }
  if (crowded >= 0) return;
  const ends = starts.slice(0, buckets);
  for (let bucket = 0, start = from; bucket < buckets; start = ends[bucket++]) {
    if (ends[bucket] - start > CROWD) roughSort(values, ids, start, ends[bucket]);
  }
}

/** One step of quicksort: all before the returned slot rank ahead of all after it. Ids are distinct. */
function partition(values: Float64Array, ids: Int32Array, from: number, to: number): number {
  const pivot = from + Math.floor(Math.random() * (to - from - 1));
  const value = values[pivot];
  const id = ids[pivot];
  for (let low = from, high = to - 1; ; low++, high--) {
    while (values[low] < value || (values[low] === value && ids[low] < id)) low++;
    while (values[high] > value || (values[high] === value && ids[high] > id)) high--;
    if (low >= high) return high + 1;
    const lowValue = values[low];
    const lowId = ids[low];
    values[low] = values[high];
    ids[low] = ids[high];
    values[high] = lowValue;
    ids[high] = lowId;
  }
}
