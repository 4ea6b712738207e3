// Watches are read in turn, a few milliseconds of them in each pass of the event loop. One that outlasts its first slice
// joins a second queue, which gets one slice a pass, so long watches hold up neither short ones nor requests and writes.
import { runSlice, type Signal } from '../../core/scheduler.ts';
import type { Steps } from '../../core/steps.ts';

const PASS_MS = 3;

export interface Turn<Result> {
  /** Undefined if the signal aborted. */
  result: Result | undefined;
  /** The milliseconds of its slices. */
  time: number;
}

interface Task {
  steps: Steps<unknown>;
  signal: Signal;
  time: number;
  resolve(turn: Turn<never>): void;
  reject(error: unknown): void;
}

const fresh = new Set<Task>();
const long = new Set<Task>();
let isScheduled = false;

function advance(task: Task): void {
  const start = performance.now();
  if (!fresh.delete(task)) long.delete(task);
  try {
    const step = task.signal.aborted ? { done: true, value: undefined } : runSlice(task.steps);
    task.time += performance.now() - start;
    if (step.done) task.resolve({ result: step.value as never, time: task.time });
    else long.add(task);
  } catch (error) {
    task.reject(error);
  }
}

function runPass(): void {
  const end = performance.now() + PASS_MS;
  const [oldest] = long;
  if (oldest) advance(oldest);
  for (const task of fresh) {
    advance(task);
    if (performance.now() >= end) break;
  }
  isScheduled = fresh.size + long.size > 0;
  if (isScheduled) setImmediate(runPass);
}

export function runInTurn<Result>(steps: Steps<Result>, signal: Signal): Promise<Turn<Result>> {
  if (!isScheduled) setImmediate(runPass);
  isScheduled = true;
  return new Promise((resolve, reject) => fresh.add({ steps, signal, time: 0, resolve, reject }));
}
