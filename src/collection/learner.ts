// Gives models of uncertainty their turns to be learned, so that no kind of caller can keep the process learning.
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { mutex } from '../core/mutex.ts';
import { QUERY_LIMITS } from '../core/scheduler.ts';

/** How much may be learned for new questions in a minute. */
export interface Allowance {
  models: number;
  seconds: number;
}

const MINUTE_MS = 60_000;
/** After a model is learned again, the next waits this many times as long as it took. */
const REST = 4;

/** Learns for one kind of caller: one new model at a time, and one in the background. */
export class Learner {
  private readonly firsts = mutex();
  private readonly repeats = mutex();
  /** The models that are waiting or under way, which have no end yet, and those of the last minute. */
  private recent: { ms: number; end: number }[] = [];

  /** `advice` is a further cure for a refusal, as a sentence with a space before it. */
  constructor(
    private readonly allowance: Allowance = { models: Infinity, seconds: Infinity },
    private readonly advice = '',
  ) {}

  /** For a model that a caller waits for. It throws at once if that is one too many. */
  first(learn: () => Promise<void>): Promise<void> {
    this.checkRoom();
    const turn = { ms: 0, end: Infinity };
    this.recent.push(turn);
    return this.firsts(async () => {
      const start = Date.now();
      await learn().finally(() => {
        turn.end = Date.now();
        turn.ms = turn.end - start;
      });
    });
  }

  /** For a model that is out of date. */
  again(learn: () => Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      this.repeats(async () => {
        const start = performance.now();
        await learn().then(resolve, reject);
        await sleep(REST * (performance.now() - start), undefined, { ref: false });
      });
    });
  }

  private checkRoom(): void {
    const { models, seconds } = this.allowance;
    const since = Date.now() - MINUTE_MS;
    this.recent = this.recent.filter(({ end }) => end > since);
    if (this.recent.filter(({ end }) => end === Infinity).length >= QUERY_LIMITS.waiting) {
      throw new Refusal('unavailable', `${QUERY_LIMITS.waiting} models are waiting to be learned. Try again soon.`);
    }
    if (this.recent.length < models && this.recent.reduce((sum, { ms }) => sum + ms, 0) < 1000 * seconds) return;
    throw new Refusal(
      'unavailable',
      msg`${option('uncertainty')} is learned anew for each ${option('k')}, ${option('filter')} and range, for at most ${models} questions or ${seconds} seconds in a minute. Repeat an earlier question, or try again in a minute.${this.advice}`,
    );
  }
}

/** For the library's callers, and those who have the key. */
export const TRUSTED = new Learner();
