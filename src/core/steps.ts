/**
 * Long work as a generator that yields about every 100 µs. The library and the command run it straight through, and the
 * service runs it in slices between requests (scheduler.ts), so it is written once.
 */
export type Steps<Result = void> = Generator<void, Result, void>;

/** How many rows of typed arrays make one step. */
const STRIDE = 4096;

export function finish<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Covers `0..count` in runs of `length`, one run a step. */
export function* strides(count: number, run: (from: number, to: number) => void, length = STRIDE): Steps {
  for (let from = 0; from < count; from += length) {
    if (from > 0) yield;
    run(from, Math.min(from + length, count));
  }
}

/** Visits `0..count`, for work that takes a microsecond or so each time. */
export function forEach(count: number, visit: (at: number) => void): Steps {
  const run = (from: number, to: number) => {
    for (let at = from; at < to; at++) visit(at);
  };
  return strides(count, run, 64);
}

/** As `forEach`, for visits that differ much in length. Each returns roughly how many microseconds it took. */
export function* forEachWeighed(count: number, visit: (at: number) => number): Steps {
  for (let at = 0, work = 0; at < count; at++) {
    if (work >= 64) {
      work = 0;
      yield;
    }
    work += visit(at);
  }
}
