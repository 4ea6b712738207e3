// V8 ends the process when its heap is full, so whatever would fill it is refused first.
import { getHeapSpaceStatistics, getHeapStatistics } from 'node:v8';
import { LimitError } from './limit-error.ts';

/** The rest is for requests, the indexes of properties, and the collector. */
const USABLE_HEAP = 0.8;
/** The heap's limit counts the young generation, which is mostly garbage and where nothing can stay. */
const YOUNG_BYTES = 48 * 2 ** 20;

export class MemoryError extends LimitError {}

/** Whether so many more bytes would leave the heap within a share of its limit. */
export function hasRoom(bytes = 0, share = USABLE_HEAP): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space')?.space_used_size ?? 0;
  return used - young + bytes <= share * (limit - YOUNG_BYTES);
}

export function noRoomMessage(what: string, cure: string): string {
  const gigabytes = Math.ceil(getHeapStatistics().heap_size_limit / 2 ** 30 - 0.1) || 1;
  const setting = `NODE_OPTIONS=--max-old-space-size=${2048 * gigabytes}`;
  return `There is too little memory left for ${what}. ${cure}, or start with ${setting}.`;
}

/** For a file being read, which will take `bytes` more. */
export function checkMemory(name: string, bytes = 0): void {
  if (!hasRoom(bytes)) throw new MemoryError(noRoomMessage(name, 'Leave out rows or columns'));
}
