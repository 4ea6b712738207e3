// V8 ends the process when its heap is full, so whatever would fill it is refused first.
import { getHeapStatistics } from 'node:v8';
import { Refusal } from './errors.ts';

/** The rest is for requests, the indexes of properties, and the collector. */
const USABLE_HEAP = 0.8;
/** What an item takes beside its id and its properties: itself, its coordinates, and its slots in a collection. */
export const BYTES_AN_ITEM = 220;

/** Whether so many more bytes would leave the heap within a share of its limit. */
export function hasRoom(bytes: number, share = USABLE_HEAP): boolean {
  const heap = getHeapStatistics();
  return heap.used_heap_size + bytes <= share * heap.heap_size_limit;
}

export function noRoom(what: string, cure: string): Refusal {
  const gigabytes = Math.ceil(getHeapStatistics().heap_size_limit / 2 ** 30 - 0.1) || 1;
  const setting = `NODE_OPTIONS=--max-old-space-size=${2048 * gigabytes}`;
  return new Refusal('full', `There is too little memory left for ${what}. ${cure}, or start with ${setting}.`);
}
