import { setImmediate } from 'node:timers/promises';

/** How long one piece of long work may keep other requests waiting. */
const SLICE_MS = 2;

/** Visits every value, and lets other work run in between. */
export async function inSlices<Value>(values: Iterable<Value>, visit: (value: Value) => void): Promise<void> {
  const iterator = values[Symbol.iterator]();
  while (runSlice(iterator, visit)) await setImmediate();
}

/** Each scan that has begun holds what it has found so far, so the others wait. */
const MOST_SCANS = 16;
/** Each runs one slice, and says whether there is more. Only the first MOST_SCANS take turns. */
const scans: (() => boolean)[] = [];

/** As `inSlices`, for work that any reader can start: however many there are, together they take one slice a turn. */
export function inSharedSlices<Value>(values: Iterable<Value>, visit: (value: Value) => void): Promise<void> {
  const iterator = values[Symbol.iterator]();
  return new Promise((resolve, reject) => {
    const scan = () => {
      try {
        if (runSlice(iterator, visit)) return true;
        resolve();
      } catch (error) {
        reject(error);
      }
      return false;
    };
    if (scans.push(scan) === 1) void runScans();
  });
}

async function runScans(): Promise<void> {
  do {
    await setImmediate();
    const isUnfinished = scans[0]();
    const [scan] = scans.splice(0, 1);
    if (isUnfinished) scans.splice(MOST_SCANS - 1, 0, scan);
  } while (scans.length > 0);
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
