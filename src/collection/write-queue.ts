// Writes that arrive while the disk is busy wait here, and then share one commit.
import { Refusal } from '../core/errors.ts';
import { LIMITS } from './limits.ts';
import type { Planner } from './planner.ts';
import type { Store } from './store.ts';

export interface QueueOptions {
  /** The write keeps its turn until this settles, and is refused if it rejects. */
  checking?: Promise<unknown>;
  /** No other write follows it in its commit. */
  isLast?: boolean;
}

interface Write extends QueueOptions {
  plan(planner: Planner): unknown;
  weight: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

export class WriteQueue {
  private waiting: Write[] = [];
  private weight = 0;
  private draining: Promise<void> | undefined;

  constructor(
    private readonly store: Store,
    private readonly startPlan: () => Planner,
    /** Adds what follows from all the writes of a commit. If it throws, the write at fault is refused. */
    private readonly finishPlan: (planner: Planner) => Promise<void>,
  ) {}

  /** How many writes are waiting. */
  get length(): number {
    return this.waiting.length;
  }

  /** Resolves with what `plan` returned, once its changes are durable and visible. */
  add<Result>(
    items: number,
    plan: (planner: Planner) => Result | Promise<Result>,
    { checking, isLast }: QueueOptions = {},
  ): Promise<Result> {
    const weight = Math.min(items, LIMITS.queuedPerWrite);
    if (this.length >= LIMITS.queuedWrites || this.weight + weight > LIMITS.queuedItems) {
      const message = 'Writes are arriving faster than the store can take them. Nothing was written; try again soon.';
      return Promise.reject(new Refusal('unavailable', message));
    }
    this.weight += weight;
    return new Promise((resolve, reject) => {
      this.waiting.push({ plan, weight, checking, isLast, resolve, reject });
      this.draining ??= this.drain();
    });
  }

  async idle(): Promise<void> {
    await this.draining;
  }

  private async drain(): Promise<void> {
    do await this.commit(await checked(this.takeGroup()));
    while (this.waiting.length > 0);
    this.draining = undefined;
  }

  private takeGroup(): Write[] {
    let count = 0;
    let weight = 0;
    while (count < this.waiting.length && weight < LIMITS.commitItems && !this.waiting[count - 1]?.isLast) {
      weight += this.waiting[count++].weight;
    }
    this.weight -= weight;
    return this.waiting.splice(0, count);
  }

  private async commit(group: Write[]): Promise<void> {
    if (group.length === 0) return;
    // Even a refusal waits for the commit, because it may rest on an earlier write of the group.
    let outcomes: (() => unknown)[] = [];
    try {
      await this.store.commit(async () => {
        const planner = this.startPlan();
        outcomes = [];
        for (const { plan, resolve, reject } of group) {
          try {
            const result = await plan(planner);
            outcomes.push(() => resolve(result));
          } catch (error) {
            outcomes.push(() => reject(error));
          }
        }
        try {
          await this.finishPlan(planner);
        } catch (error) {
          outcomes = [() => (group.length === 1 ? group[0].reject(error) : this.commitHalves(group))];
          planner.changes.length = 0;
        }
        return { clock: planner.clock, changes: planner.changes };
      });
      await Promise.all(outcomes.map((settle) => settle()));
    } catch (error) {
      for (const { reject } of group) reject(error);
    }
  }

  private async commitHalves(group: Write[]): Promise<void> {
    await this.commit(group.slice(0, group.length >> 1));
    await this.commit(group.slice(group.length >> 1));
  }
}

/** Those that pass their checks, which end before the store's lock is taken. */
async function checked(writes: Write[]): Promise<Write[]> {
  const passed: Write[] = [];
  for (const write of writes) {
    if (write.checking) await write.checking.then(() => passed.push(write), write.reject);
    else passed.push(write);
  }
  return passed;
}
