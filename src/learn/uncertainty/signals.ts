// What the neighbors of a query say about how far to trust its answer. Each *signal* is one number, and they are
// read from more neighbors than the k that voted.

/** How many neighbors the signals are read from. */
export const SIGNAL_NEIGHBORS = 12;

/** The slots of a query's signals. Both kinds of question have the first three. */
export const SIGNALS = 7;
/** To the nearest row that supports the answer, and to the last neighbor. NEAREST is NaN if there is no answer. */
export const NEAREST = 0;
export const FARTHEST = 1;
/** The estimate, or the winning label's share of the places that could vote. */
export const ANSWER = 2;
/** The winner's share of the vote, and of all the neighbors, of which the nearer count for more. */
export const VOTE_SHARE = 3;
export const WIDE_SHARE = 4;
/** To the nearest row with another label; Infinity if no neighbor has one. */
export const RIVAL = 5;
export const RIVAL_RANK = 6;
/** The root mean square of how far the values are from the estimate: the few nearest, and all the neighbors. */
export const NEAR_SPREAD = 3;
export const WIDE_SPREAD = 4;
/** The mean of the neighbors, less the estimate. */
export const MEAN_OFFSET = 5;

const FEW = 4;

export const noSignals = (queries: number) => new Float64Array(SIGNALS * queries).fill(Number.NaN);

export function readLabelSignals(
  signals: Float64Array,
  at: number,
  winner: number,
  codes: Float64Array,
  distances: Float64Array,
  found: number,
): void {
  const count = Math.min(found, SIGNAL_NEIGHBORS);
  let support = 0;
  let total = 0;
  signals[at + NEAREST] = signals[at + FARTHEST] = distances[count - 1];
  signals[at + RIVAL] = Infinity;
  signals[at + RIVAL_RANK] = SIGNAL_NEIGHBORS;
  for (let rank = count - 1; rank >= 0; rank--) {
    const isWinner = codes[rank] === winner;
    total += SIGNAL_NEIGHBORS - rank;
    if (isWinner) support += SIGNAL_NEIGHBORS - rank;
    else signals[at + RIVAL_RANK] = rank;
    signals[at + (isWinner ? NEAREST : RIVAL)] = distances[rank];
  }
  signals[at + WIDE_SHARE] = support / total;
}

export function readValueSignals(
  signals: Float64Array,
  at: number,
  estimate: number,
  values: Float64Array,
  distances: Float64Array,
  found: number,
): void {
  const count = Math.min(found, SIGNAL_NEIGHBORS);
  let sum = 0;
  let squares = 0;
  for (let rank = 0; rank < count; rank++) {
    sum += values[rank] - estimate;
    squares += (values[rank] - estimate) ** 2;
    if (rank < FEW) signals[at + NEAR_SPREAD] = squares / (rank + 1);
  }
  signals[at + NEAREST] = distances[0];
  signals[at + FARTHEST] = distances[count - 1];
  signals[at + ANSWER] = estimate;
  signals[at + NEAR_SPREAD] = Math.sqrt(signals[at + NEAR_SPREAD]);
  signals[at + WIDE_SPREAD] = Math.sqrt(squares / count);
  signals[at + MEAN_OFFSET] = sum / count;
}
