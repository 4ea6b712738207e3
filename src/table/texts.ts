// A growing list of texts in two typed arrays, with a hash table to find one.
//
//   units   P a r i s L y o n …     UTF-16 units, a byte each until one needs two
//   ends    0 5 9 …                 text i runs from ends[i] to ends[i + 1]
import { sortByKey, withRoom } from '../core/arrays.ts';
import type { Bytes } from '../core/bytes.ts';
import { Refusal } from '../core/errors.ts';
import { type Steps, strides } from '../core/steps.ts';

const MOST_UNITS = 2 ** 31 - 1;
/** The most arguments to give `fromCharCode`. */
const DECODED_AT_ONCE = 8192;
/** By length, the arguments for a short text. Changing one array's length costs more than decoding does. */
const shortCodes = Array.from({ length: 64 }, (_, length) => new Array<number>(length).fill(0));

/** The text that is being looked for or added, so that a string and another list's text take one path. */
const probe = { units: new Uint16Array(256), length: 0, isWide: false };

function load(source: string | Texts, index: number): void {
  const isString = typeof source === 'string';
  const length = isString ? source.length : source.lengthOf(index);
  const units = withRoom(probe.units, length);
  let bits = 0;
  if (isString) for (let i = 0; i < length; i++) bits |= units[i] = source.charCodeAt(i);
  else for (let i = 0, at = source.ends[index]; i < length; i++) bits |= units[i] = source.units[at + i];
  probe.units = units;
  probe.length = length;
  probe.isWide = bits > 0xff;
}

function hash(units: Uint8Array | Uint16Array, from: number, to: number, seed: number): number {
  let sum = seed;
  for (let at = from; at < to; at++) {
    sum = Math.imul(sum ^ units[at], 0x9e3779b1);
    sum ^= sum >>> 15;
  }
  return sum;
}

export class Texts {
  size = 0;
  units: Uint8Array | Uint16Array = new Uint8Array(16);
  ends = new Int32Array(8);
  /** The first text that `find` met twice, or -1. */
  firstRepeat = -1;
  /**
   * Open addressing, over the first `hashed` texts and the latest of equal ones. A slot's low bits are a text's index + 1,
   * or 0. Its high bits are those of the hash, which rule out most other texts without a look at them.
   */
  private slots = new Int32Array(0);
  private hashed = 0;
  /** Unknown to clients, who could otherwise send ids that all collide. */
  private readonly seed = (Math.random() * 2 ** 31) | 0;

  /** How many UTF-16 units it holds in all. */
  get length(): number {
    return this.ends[this.size];
  }

  lengthOf(index: number): number {
    return this.ends[index + 1] - this.ends[index];
  }

  at(index: number): string {
    const { units } = this;
    let text = '';
    for (let from = this.ends[index], end = this.ends[index + 1]; from < end; from += DECODED_AT_ONCE) {
      const length = Math.min(DECODED_AT_ONCE, end - from);
      const codes = length < shortCodes.length ? shortCodes[length] : new Array<number>(length);
      for (let i = 0; i < length; i++) codes[i] = units[from + i];
      text += String.fromCharCode.apply(null, codes);
    }
    return text;
  }

  /** Reads the start of a text, to bring it into the cache. */
  touch(index: number): number {
    return index < this.size && this.ends[index] < this.units.length ? this.units[this.ends[index]] : 0;
  }

  /** Writes a text as a JSON string. */
  writeJson(index: number, bytes: Bytes): void {
    if (!bytes.plainJsonString(this.units, this.ends[index], this.ends[index + 1])) bytes.json(this.at(index));
  }

  /** Makes room for this many texts and units in all, so that adding them copies nothing. */
  reserve(size: number, length: number): void {
    this.ends = withRoom(this.ends, size + 1);
    this.units = withRoom(this.units, length);
  }

  /** Adds a string, or the text `index` of another list. */
  push(source: string | Texts, index = 0): void {
    // Texts of bytes hold nothing wide, so they can be copied without a look at them first.
    const isBytes = typeof source !== 'string' && source.units instanceof Uint8Array;
    if (!isBytes) load(source, index);
    const start = this.length;
    const added = isBytes ? source.units : probe.units;
    const from = isBytes ? source.ends[index] : 0;
    const length = isBytes ? source.lengthOf(index) : probe.length;
    if (start + length > MOST_UNITS) {
      throw new Refusal('too-large', 'One column holds over 2 billion characters. Split the rows, or leave it out.');
    }
    if (!isBytes && probe.isWide && this.units instanceof Uint8Array) this.widen();
    this.reserve(this.size + 1, start + length);
    const { units } = this;
    for (let i = 0; i < length; i++) units[start + i] = added[from + i];
    this.ends[++this.size] = start + length;
  }

  /** Adds empty texts until there are `size`. */
  padTo(size: number): void {
    if (size <= this.size) return;
    this.ends = withRoom(this.ends, size + 1);
    this.ends.fill(this.length, this.size + 1, size + 1);
    this.size = size;
  }

  /** The last index that holds a string, or the text `index` of another list. -1 if none does. Never finds ''. */
  find(source: string | Texts, index = 0): number {
    if (this.hashed < this.size || this.slots.length === 0) this.hashUpTo(this.size);
    load(source, index);
    const slot = this.slotOf(probe.units, 0, probe.length, hash(probe.units, 0, probe.length, this.seed));
    return (this.slots[slot] & (this.slots.length - 1)) - 1;
  }

  /** Does ahead of time what the next `find` would have to. */
  *prepareFind(): Steps {
    while (this.hashed < this.size) {
      this.hashUpTo(Math.min(this.hashed + 2048, this.size));
      yield;
    }
  }

  /** Frees the hash table. */
  forgetHashes(): void {
    this.slots = new Int32Array(0);
    this.hashed = 0;
  }

  /** Negative, zero or positive, by UTF-16 unit. With `isPrefix`, a text that starts with `other` counts as equal. */
  compare(index: number, other: string, isPrefix = false): number {
    const { units } = this;
    const start = this.ends[index];
    const length = this.ends[index + 1] - start;
    for (let i = 0, shared = Math.min(length, other.length); i < shared; i++) {
      const order = units[start + i] - other.charCodeAt(i);
      if (order !== 0) return order;
    }
    return isPrefix && length > other.length ? 0 : length - other.length;
  }

  /** Sorts indexes by their texts: by as many units as fit in a double, and then each run of equal ones by the next. */
  *sort(indexes: Int32Array): Steps {
    const { units, ends } = this;
    const [base, width] = units instanceof Uint8Array ? [257, 6] : [65_537, 3];
    const keys = new Float64Array(indexes.length);
    const pending = [[0, indexes.length, 0]];
    for (let run = pending.pop(), done = 0; run !== undefined; run = pending.pop()) {
      const [from, to, depth] = run;
      yield* strides(to - from, (first, last) => {
        for (let i = from + first; i < from + last; i++) {
          const start = ends[indexes[i]] + depth;
          const end = ends[indexes[i] + 1];
          let key = 0;
          for (let at = start; at < start + width; at++) key = key * base + (at < end ? units[at] + 1 : 0);
          keys[i] = key;
        }
      });
      yield* sortByKey(keys.subarray(from, to), indexes.subarray(from, to));
      for (let start = from, end = from + 1; start < to; end++) {
        if (++done % 4096 === 0) yield;
        if (end < to && keys[end] === keys[start]) continue;
        // A key that ends in 0 belongs to texts that have ended, and so are equal.
        if (end - start > 1 && keys[start] % base !== 0) pending.push([start, end, depth + width]);
        start = end;
      }
    }
  }

  private widen(): void {
    const wide = new Uint16Array(this.units.length);
    wide.set(this.units.subarray(0, this.length));
    this.units = wide;
  }

  private hashUpTo(count: number): void {
    if (4 * this.size >= 3 * this.slots.length) {
      this.slots = new Int32Array(2 ** Math.ceil(Math.log2(1.5 * this.size + 8)));
      this.hashed = 0;
    }
    const { slots, ends } = this;
    for (; this.hashed < count; this.hashed++) {
      const index = this.hashed;
      if (ends[index] === ends[index + 1]) continue;
      const sum = hash(this.units, ends[index], ends[index + 1], this.seed);
      const slot = this.slotOf(this.units, ends[index], ends[index + 1], sum);
      if (slots[slot] !== 0 && this.firstRepeat < 0) this.firstRepeat = index;
      slots[slot] = (sum & -slots.length) | (index + 1);
    }
  }

  /** The slot that holds the text `from..to` of `wanted`, or the free one where it belongs. */
  private slotOf(wanted: Uint8Array | Uint16Array, from: number, to: number, sum: number): number {
    const { slots, ends, units } = this;
    const mask = slots.length - 1;
    for (let slot = sum & mask; ; slot = (slot + 1) & mask) {
      const next = slots[slot] & mask;
      if (next === 0) return slot;
      if (((slots[slot] ^ sum) & ~mask) !== 0) continue;
      let at = ends[next - 1];
      if (ends[next] - at !== to - from) continue;
      let i = from;
      while (i < to && units[at++] === wanted[i]) i++;
      if (i === to) return slot;
    }
  }
}
