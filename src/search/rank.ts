// Sorts candidates by a value (a key or a distance), then by an id. Values near a query are spread evenly enough that
// one counting pass leaves them almost in order, and that pass has no branch to mispredict, which is what a comparison
// sort pays for.

/** Up to this many, insertion beats counting. */
const FEW = 8;
/** A bucket with more than this is sorted again on its own. */
const CROWD = 24;
/** The spare arrays never change, so the compiler folds in their addresses and lengths. Longer runs are parted first. */
const SPARE = 4096;
const spareValues = new Float64Array(SPARE);
const spareIds = new Int32Array(SPARE);
const spareBuckets = new Int32Array(SPARE);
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

/** Leaves every entry at most CROWD slots from where it belongs. */
function roughSort(values: Float64Array, ids: Int32Array, from: number, to: number): void {
  const count = to - from;
  if (count > SPARE) {
    const middle = partition(values, ids, from, to);
    roughSort(values, ids, from, middle);
    roughSort(values, ids, middle, to);
    return;
  }

  let least = values[from];
  let most = least;
  for (let i = 0; i < count; i++) {
    const value = values[from + i];
    spareValues[i] = value;
    spareIds[i] = ids[from + i];
    if (value < least) least = value;
    if (value > most) most = value;
  }
  if (least === most) {
    ids.subarray(from, to).sort();
    return;
  }
  const buckets = 2 * count;
  const perUnit = (buckets - 1) / (most - least);
  if (perUnit === Infinity) return;

  for (let i = 0; i < count; i++) {
    const bucket = ((spareValues[i] - least) * perUnit) | 0;
    spareBuckets[i] = bucket;
    starts[bucket]++;
  }
  let crowded = 0;
  for (let bucket = 0, total = from; bucket < buckets; bucket++) {
    const size = starts[bucket];
    crowded |= (CROWD - size) | 0;
    starts[bucket] = total;
    total = (total + size) | 0;
  }
  for (let i = 0; i < count; i++) {
    const slot = starts[spareBuckets[i]]++;
    values[slot] = spareValues[i];
    ids[slot] = spareIds[i];
  }
  const ends = crowded < 0 ? starts.slice(0, buckets) : undefined;
  for (let bucket = 0; bucket < buckets; bucket++) starts[bucket] = 0;
  if (ends === undefined) return;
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
