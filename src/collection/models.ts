// The models of uncertainty that a collection keeps, one for each question. The first caller waits for a model. After that,
// reads take the last one, and the next is learned in the background once enough of the items have changed.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { touch } from '../core/cache.ts';
import { InputError, Refusal } from '../core/errors.ts';
import { runToEnd, type Signal } from '../core/scheduler.ts';
import type { UncertaintyModel } from '../learn/uncertainty/uncertainty.ts';
import type { Classify, Estimate } from '../query/question.ts';
import { propertyFor } from '../query/targets.ts';
import { checkLearnable } from '../query/uncertainty.ts';
import { liveCount, type Segment } from '../table/segment.ts';
import { countVoters, findVoters, learnModel } from './learn.ts';
import type { Learner } from './learner.ts';
import { MODEL_LIMITS } from './limits.ts';
import type { Segments } from './segments.ts';

/** A model is learned again after changes to as many items as this share of its voters. */
const MOST_CHANGED = 0.1;
/** A model that has not been used for this long is dropped when it is out of date, rather than learned again. */
const IN_USE_MS = 600_000;
/** How often models are compared with the items, which may expire with no write, and how often a waiting caller is checked. */
const CHECK_MS = 250;
/** Among so few items, it costs next to nothing to find that there are still too few voters. */
const MOST_RETRIED_FREELY = 1000;

interface Entry {
  question: Classify | Estimate;
  /** The last model, or why these items give none. */
  result?: UncertaintyModel | InputError;
  /** The count of the collection's changes at which the result is out of date. */
  dueAt: number;
  usedAt: number;
  /** The learning that is under way, or that waits for its turn. */
  work?: Promise<void>;
}

/** The same for all questions that have the same model. */
function keyOf(question: Classify | Estimate): string {
  const { kind, k, maxDistance, minDistance, metric, weights = 'uniform', filter } = question;
  const isBalanced = question.kind === 'classify' && question.classWeights === 'balanced';
  const key = JSON.stringify([kind, propertyFor(question), k, maxDistance, minDistance, metric, weights, isBalanced]);
  return filter ? key + createHash('sha256').update(JSON.stringify(filter.condition)).digest('base64') : key;
}

/** The work goes on for others if this caller leaves. */
async function waitFor(work: Promise<void>, signal: Signal | undefined): Promise<void> {
  const done = work.then(() => true);
  while (!(await Promise.race([done, sleep(CHECK_MS, false, { ref: false })]))) {
    if (signal?.aborted) throw new Refusal('unavailable', 'The query was stopped, because its caller left.');
  }
}

/** It stands outside the class, so that its timer doesn't keep a dropped collection in memory. */
function startRefreshing(models: WeakRef<Models>): NodeJS.Timeout {
  const timer = setInterval(() => {
    if (!models.deref()?.refresh()) clearInterval(timer);
  }, CHECK_MS);
  return timer.unref();
}

export class Models {
  /** Anyone may use any model, but each kind of caller crowds out only its own. */
  private readonly kept = new Map<Learner, Map<string, Entry>>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly collection: { readonly segments: readonly Segment[]; readonly rows: Segments }) {}

  /** The `model` for a question that has `uncertainty`. */
  async get(question: Classify | Estimate, learner: Learner, signal?: Signal): Promise<UncertaintyModel> {
    checkLearnable(question);
    const key = keyOf(question);
    const entry = this.find(key) ?? { question: { ...question }, dueAt: 0, usedAt: 0 };
    const hasFailed = entry.result instanceof InputError;
    if (entry.result === undefined || (hasFailed && this.isDue(entry))) {
      const isFree = hasFailed && liveCount(this.collection.segments) <= MOST_RETRIED_FREELY;
      entry.work ??= isFree ? this.learn(entry) : learner.first(() => this.learn(entry));
      entry.result = undefined;
    }
    const own = this.kept.get(learner) ?? new Map();
    this.kept.set(learner, own);
    touch(own, key, entry, MODEL_LIMITS.kept);
    entry.usedAt = Date.now();
    this.timer ??= startRefreshing(new WeakRef(this));
    if (entry.result === undefined) await waitFor(entry.work as Promise<void>, signal);
    const result = entry.result as Entry['result'];
    // Another caller has just found the result out of date.
    if (result === undefined) return this.get(question, learner, signal);
    if (result instanceof InputError) throw new InputError(result.text, result);
    return result;
  }

  /** @internal Starts to learn again each model that is out of date. Returns whether there are any left to refresh. */
  refresh(): boolean {
    let hasModels = false;
    for (const [learner, entries] of this.kept) {
      for (const [key, entry] of entries) {
        if (entry.work || !this.isDue(entry)) continue;
        if (Date.now() - entry.usedAt > IN_USE_MS) entries.delete(key);
        else if (entry.result && !(entry.result instanceof InputError)) {
          // After a failure that is not the items' own, such as for memory, the last model serves on.
          entry.work = learner.again(() => this.learn(entry));
          entry.work.catch((error) => process.emitWarning(error));
        }
      }
      hasModels ||= entries.size > 0;
    }
    if (!hasModels) this.timer = undefined;
    return hasModels;
  }

  private find(key: string): Entry | undefined {
    for (const entries of this.kept.values()) if (entries.has(key)) return entries.get(key);
    return undefined;
  }

  private isDue({ dueAt }: Entry): boolean {
    return this.collection.rows.changes >= dueAt;
  }

  private async learn(entry: Entry): Promise<void> {
    const {
      segments,
      rows: { changes },
    } = this.collection;
    entry.dueAt = changes + 1;
    try {
      const voters = await runToEnd(findVoters(segments, entry.question));
      entry.dueAt = changes + Math.max(1, MOST_CHANGED * countVoters(voters));
      entry.result = await learnModel(voters, entry.question);
    } catch (error) {
      if (!(error instanceof InputError) || error instanceof Refusal) throw error;
      entry.result = error;
      entry.dueAt = changes + 1;
    } finally {
      entry.work = undefined;
    }
  }
}
