import { setImmediate } from 'node:timers/promises';

/** How long one piece of long work may keep other requests waiting. */
const SLICE_MS = 2;

/** Visits every value, and lets other work run in between. */
export async function inSlices<Value>(values: Iterable<Value>, visit: (value: Value) => void): Promise<void> {
  const iterator = values[Symbol.iterator]();
  while (runSlice(iterator, visit)) await setImmediate();
}

function runSlice<Value>(iterator: Iterator<Value>, visit: (value: Value) => void): boolean {
  const deadline = performance.now() + SLICE_MS;
  for (let done = 1; ; done++) {
    const next = iterator.next();
    if (next.done) return false;
    visit(next.value);
    if (done % 64 === 0 && performance.now() > deadline) return true;
  }
}
