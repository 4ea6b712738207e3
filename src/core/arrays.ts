import { type Steps, strides } from './steps.ts';

type Numbers = Uint8Array | Uint16Array | Int32Array | Uint32Array | Float64Array;

/** An array, or something that makes each member when it is asked for. */
export interface List<Member> {
  readonly length: number;
  at(position: number): Member | undefined;
}

/** The array if it has this length, and otherwise a longer copy. The system gives no memory to the part never written. */
export function withRoom<Array extends Numbers>(array: Array, length: number): Array {
  if (length <= array.length) return array;
  const longer = new (array.constructor as new (length: number) => Array)(Math.max(length, 2 * array.length));
  longer.set(array);
  return longer;
}

/** V8 keeps arrays of up to 64 bytes on its heap. A longer one costs a call to the system's allocator, and later to free it. */
const SLAB_DOUBLES = 4096;
let slab = new Float64Array(SLAB_DOUBLES);
let slabUsed = 0;

/** Zeros for a short life. Short arrays are cut from a shared one, as Node cuts small Buffers. */
export function newDoubles(length: number): Float64Array {
  if (length > SLAB_DOUBLES / 16) return new Float64Array(length);
  if (slabUsed + length > SLAB_DOUBLES) [slab, slabUsed] = [new Float64Array(SLAB_DOUBLES), 0];
  slabUsed += length;
  return slab.subarray(slabUsed - length, slabUsed);
}

/** The first position in `from..to` from which `holds` is true to the end, or `to`. */
export function firstWhere(from: number, to: number, holds: (position: number) => boolean): number {
  let low = from;
  for (let high = to; low < high; ) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The numbers in `0..count` that pass a test, rising. */
export function* passing(count: number, passes: (at: number) => boolean): Steps<Int32Array> {
  let found = new Int32Array(0);
  let length = 0;
  const run = (from: number, to: number) => {
    found = withRoom(found, length + to - from);
    for (let at = from; at < to; at++) if (passes(at)) found[length++] = at;
  };
  yield* strides(count, run);
  return found.subarray(0, length);
}

const MOST_INSERTED = 48;

function insertionSort(keys: Float64Array, values: Int32Array): void {
  for (let i = 1; i < keys.length; i++) {
    const key = keys[i];
    const value = values[i];
    let slot = i;
    for (; slot > 0 && keys[slot - 1] > key; slot--) {
      keys[slot] = keys[slot - 1];
      values[slot] = values[slot - 1];
    }
    keys[slot] = key;
    values[slot] = value;
  }
}

/** Sorts the keys, none of which is NaN, and moves the values with them. It is a stable radix sort. */
export function* sortByKey(keys: Float64Array, values: Int32Array): Steps {
  const count = keys.length;
  if (count <= MOST_INSERTED) return insertionSort(keys, values);
  const bits = count < 65_536 ? 8 : 16;
  const starts = new Int32Array(2 ** bits + 1);
  let source = { keys, values };
  let target: typeof source = { keys: new Float64Array(count), values: new Int32Array(count) };
  for (let shift = 0; shift < 64; shift += bits) {
    const [from, to] = [source, target];
    const words = new Int32Array(from.keys.buffer, from.keys.byteOffset, 2 * count);
    const half = shift >> 5;
    // Doubles sort as their bits do, once a negative one has all of them flipped and any other its sign.
    const digitAt = (i: number) =>
      ((words[2 * i + half] ^ ((words[2 * i + 1] >> 31) | (half << 31))) >>> shift) & ((1 << bits) - 1);
    starts.fill(0);
    yield* strides(count, (first, last) => {
      for (let i = first; i < last; i++) starts[digitAt(i) + 1]++;
    });
    if (starts[digitAt(0) + 1] === count) continue;
    for (let digit = 1; digit < starts.length; digit++) starts[digit] += starts[digit - 1];
    yield* strides(count, (first, last) => {
      for (let i = first; i < last; i++) {
        const slot = starts[digitAt(i)]++;
        to.keys[slot] = from.keys[i];
        to.values[slot] = from.values[i];
      }
    });
    [source, target] = [to, from];
  }
  if (source.keys === keys) return;
  yield* strides(count, (first, last) => {
    keys.set(source.keys.subarray(first, last), first);
    values.set(source.values.subarray(first, last), first);
  });
}
