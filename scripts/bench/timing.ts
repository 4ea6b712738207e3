// Contenders take turns, so that a noisy spell slows them all, and each keeps its best time.

/** Does the work once and returns the milliseconds that count. */
export type Contender = () => number | Promise<number>;

export interface Race {
  /** Throws unless the answers of the first round agree. */
  check(): void | Promise<void>;
  /** Rounds go on until this many milliseconds are spent, within `MIN_ROUNDS` and `MAX_ROUNDS`. */
  budget: number;
}

const MIN_ROUNDS = 2;
const MAX_ROUNDS = 9;

/** A contender from work that runs in this process. */
export function timed(work: () => unknown): Contender {
  return async () => {
    const start = performance.now();
    await work();
    return performance.now() - start;
  };
}

/** The best milliseconds of each contender, in the order given. */
export async function race(contenders: Contender[], { check, budget }: Race): Promise<number[]> {
  const best = contenders.map(() => Infinity);
  const deadline = performance.now() + budget;
  for (let round = 0; round < MIN_ROUNDS || (round < MAX_ROUNDS && performance.now() < deadline); round++) {
    for (const [i, contender] of contenders.entries()) best[i] = Math.min(best[i], await contender());
    if (round === 0) await check();
  }
  return best;
}

export function geometricMean(ratios: number[]): number {
  return Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
}

/** The least of some rising numbers that this share of them don't exceed. */
export const quantile = (sorted: number[], share: number) => sorted[Math.ceil(share * sorted.length) - 1];
