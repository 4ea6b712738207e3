import { inSharedSlices } from '../collection/slices.ts';

/** Long work that yields every few microseconds, wherever it may be paused. */
export type Steps<Result = void> = Generator<undefined, Result>;

/** How many rows of typed arrays make one step. */
export const STRIDE = 256;

/** Runs the work in turns with requests. However much tile work there is, it takes one slice a turn. */
export async function finish<Result>(steps: Steps<Result>): Promise<Result> {
  let result: Result | undefined;
  function* keep(): Steps {
    result = yield* steps;
  }
  await inSharedSlices(keep(), () => {});
  return result as Result;
}

/** Covers the rows `from..to`, a stride a step. */
export function* strides(from: number, to: number, run: (from: number, to: number) => void): Steps {
  for (let start = from; start < to; start += STRIDE) {
    run(start, Math.min(start + STRIDE, to));
    yield;
  }
}
