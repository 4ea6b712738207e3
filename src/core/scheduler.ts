// Runs long work in slices between requests. Each pass of the event loop gives one slice to queries and one to writes.
import { Refusal } from './errors.ts';
import type { Steps } from './steps.ts';

const SLICE_MS = 1;

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** For queries that outlast their first slice. docs/limits.md states these. */
export const QUERY_LIMITS = { waiting: 256, seconds: 60 };

/** Tells whether the caller has left. An AbortSignal is one. */
export interface Signal {
  readonly aborted: boolean;
}

interface Task {
  steps: Steps<unknown>;
  /** How many slices it has had. */
  slices: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const queries: (Task & { signal?: Signal; deadline: number })[] = [];
const writes: Task[] = [];
let isScheduled = false;

export function runSlice<Result>(steps: Steps<Result>): IteratorResult<void, Result> {
  // Most work ends in its first step, and never has to read the clock.
  let step = steps.next();
  if (step.done) return step;
  const end = performance.now() + SLICE_MS;
  do step = steps.next();
  while (!step.done && performance.now() < end);
  return step;
}

/** Gives the task a slice, and puts it at the end of its queue unless it is over. */
function advance<Queued extends Task>(queue: Queued[], position: number): void {
  const [task] = queue.splice(position, 1);
  if (task === undefined) return;
  task.slices++;
  try {
    const step = runSlice(task.steps);
    if (step.done) task.resolve(step.value);
    else queue.push(task);
  } catch (error) {
    task.reject(error);
  }
}

function stopUnwantedQueries(): void {
  const now = performance.now();
  for (const task of queries.splice(0)) {
    if (task.signal?.aborted)
      task.reject(new Refusal('unavailable', 'The query was stopped, because its caller left.'));
    else if (now < task.deadline) queries.push(task);
    else {
      const message = `The query was stopped after ${QUERY_LIMITS.seconds} seconds. Simplify it, or try again later.`;
      task.reject(new Refusal('unavailable', message));
    }
  }
}

function runPass(): void {
  isScheduled = false;
  stopUnwantedQueries();
  // The query that has had the least time goes first, so a short one never waits for long ones.
  const youngest = queries.reduce((best, { slices }, at) => (slices < queries[best].slices ? at : best), 0);
  advance(queries, youngest);
  advance(writes, 0);
  schedule();
}

function schedule(): void {
  if (isScheduled || queries.length + writes.length === 0) return;
  isScheduled = true;
  setImmediate(runPass);
}

/** Runs a query, which is refused if it is long and too many others are, and stopped if its caller leaves. */
export function runQuery<Result>(steps: Steps<Result>, signal?: Signal): Result | Promise<Result> {
  const step = runSlice(steps);
  if (step.done) return step.value;
  if (queries.length >= QUERY_LIMITS.waiting) {
    throw new Refusal('unavailable', `${QUERY_LIMITS.waiting} long queries are under way. Try again soon.`);
  }
  return new Promise((resolve, reject) => {
    const deadline = performance.now() + 1000 * QUERY_LIMITS.seconds;
    queries.push({ steps, slices: 0, resolve, reject, signal, deadline });
    schedule();
  });
}

/** Runs work that must finish, such as a write. */
export async function runToEnd<Result>(steps: Steps<Result>): Promise<Result> {
  const step = runSlice(steps);
  if (step.done) return step.value;
  return new Promise((resolve, reject) => {
    writes.push({ steps, slices: 0, resolve, reject });
    schedule();
  });
}
