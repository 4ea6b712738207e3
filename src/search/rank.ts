// Sorts candidates by distance, then by row. Distances near a query are spread evenly enough that one counting pass
// leaves them almost in order, and that pass has no branch to mispredict, which is what a comparison sort pays for.

/** Up to this many, insertion beats counting. */
const FEW = 16;

let spareDistances = new Float64Array(0);
let spareRows = new Int32Array(0);
let bucketStarts = new Int32Array(0);

/** Sorts the slots `from..to` of both arrays together. */
export function rank(distances: Float64Array, rows: Int32Array, from: number, to: number): void {
  if (to - from > FEW) spread(distances, rows, from, to);
  for (let i = from + 1; i < to; i++) {
    const distance = distances[i];
    if (distances[i - 1] < distance) continue;
    const row = rows[i];
    let slot = i;
    for (; slot > from; slot--) {
      const before = distances[slot - 1];
      if (before < distance || (before === distance && rows[slot - 1] < row)) break;
      distances[slot] = before;
      rows[slot] = rows[slot - 1];
    }
    distances[slot] = distance;
    rows[slot] = row;
  }
}

/** Leaves every entry at most FEW slots from where it belongs. */
function spread(distances: Float64Array, rows: Int32Array, from: number, to: number): void {
  const count = to - from;
  const buckets = 2 * count;
  if (spareRows.length < count) {
    spareDistances = new Float64Array(2 * count);
    spareRows = new Int32Array(2 * count);
    bucketStarts = new Int32Array(2 * buckets + 2);
  }
  const oldDistances = spareDistances;
  const oldRows = spareRows;
  const starts = bucketStarts;

  let least = Infinity;
  let most = 0;
  for (let i = 0; i < count; i++) {
    const distance = distances[from + i];
    oldDistances[i] = distance;
    oldRows[i] = rows[from + i];
    if (distance < least) least = distance;
    if (distance > most) most = distance;
  }
  if (least === most) {
    rows.subarray(from, to).sort();
    return;
  }

  // Capped, because a range of subnormal width would make it infinite.
  const perUnit = Math.min((buckets - 1) / (most - least), Number.MAX_VALUE);
  if ((most - least) * perUnit < 1) return;
  starts.fill(0, 0, buckets + 1);
  for (let i = 0; i < count; i++) starts[(((oldDistances[i] - least) * perUnit) | 0) + 1]++;
  let crowded = 0;
  for (let bucket = 1, total = 0; bucket <= buckets; bucket++) {
    const size = starts[bucket];
    crowded |= FEW - size;
    total += size;
    starts[bucket] = total;
  }
  for (let i = 0; i < count; i++) {
    const distance = oldDistances[i];
    const slot = from + starts[((distance - least) * perUnit) | 0]++;
    distances[slot] = distance;
    rows[slot] = oldRows[i];
  }
  if (crowded >= 0) return;

  // The recursion reuses `starts`, so the crowded buckets are noted first.
  const crowds: number[] = [];
  for (let bucket = 0, start = 0; bucket < buckets; start = starts[bucket++]) {
    if (starts[bucket] - start > FEW) crowds.push(from + start, from + starts[bucket]);
  }
  for (let i = 0; i < crowds.length; i += 2) spread(distances, rows, crowds[i], crowds[i + 1]);
}
