// How common a label is among the places outside a gap. Counting those inside would tell a trial which labels its gap
// holds, which no real query knows.
import { firstWhere } from '../../core/arrays.ts';
import { forEach, type Steps } from '../../core/steps.ts';
import type { Gap } from '../../search/gaps.ts';

/** How many of the rising positions in slots `from..to` lie outside a gap. */
function countOutside(positions: Int32Array, from: number, to: number, { start, end }: Gap): number {
  const slotOf = (position: number) => firstWhere(from, to, (slot) => positions[slot] >= position);
  return to - from - (slotOf(end) - slotOf(start));
}

/** `positions` are those of the places that take part, rising. */
export function* baseRatesOf(
  positions: Int32Array,
  codeAt: (position: number) => number,
): Steps<(code: number, gap: Gap) => number> {
  const { length } = positions;
  const codes = new Int32Array(length);
  let labels = 0;
  yield* forEach(length, (at) => {
    codes[at] = codeAt(positions[at]);
    labels = Math.max(labels, codes[at] + 1);
  });
  // A counting sort by label. Each slot of `starts` begins at the end of its label's run, and is filled backwards.
  const starts = new Int32Array(labels + 1);
  yield* forEach(length, (at) => starts[codes[at]]++);
  yield* forEach(labels, (code) => {
    starts[code + 1] += starts[code];
  });
  const byLabel = new Int32Array(length);
  yield* forEach(length, (done) => {
    const at = length - 1 - done;
    byLabel[--starts[codes[at]]] = positions[at];
  });
  return (code, gap) =>
    countOutside(byLabel, starts[code], starts[code + 1], gap) / countOutside(positions, 0, length, gap);
}
