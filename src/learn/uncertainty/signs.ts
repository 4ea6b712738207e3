// What the neighbors of a query say about how far to trust its answer. They are more than the k that voted.

/** How many neighbors are looked at. */
export const WITNESSES = 12;

/** The slots of a query's signs. Both kinds of question have the first three. */
export const SIGNS = 7;
/** To the nearest row that supports the answer, and to the last of the witnesses. NEAREST is NaN if there is no answer. */
export const NEAREST = 0;
export const FARTHEST = 1;
/** The estimate, or the winning label's share of the places that could vote. */
export const ANSWER = 2;
/** The winner's share of the vote, and of the witnesses, of whom the nearer count for more. */
export const VOTE_SHARE = 3;
export const WIDE_SHARE = 4;
/** To the nearest row with another label; Infinity if no witness has one. */
export const RIVAL = 5;
export const RIVAL_RANK = 6;
/** The root mean square of how far the values are from the estimate: the few nearest, and all the witnesses. */
export const NEAR_SPREAD = 3;
export const WIDE_SPREAD = 4;
/** The mean of the witnesses, less the estimate. */
export const LEAN = 5;

const FEW = 4;

export const noSigns = (queries: number) => new Float64Array(SIGNS * queries).fill(Number.NaN);

export function readLabelSigns(
  signs: Float64Array,
  at: number,
  winner: number,
  codes: Float64Array,
  distances: Float64Array,
  found: number,
): void {
  const count = Math.min(found, WITNESSES);
  let support = 0;
  let total = 0;
  signs[at + NEAREST] = signs[at + FARTHEST] = distances[count - 1];
  signs[at + RIVAL] = Infinity;
  signs[at + RIVAL_RANK] = WITNESSES;
  for (let rank = count - 1; rank >= 0; rank--) {
    const isWinner = codes[rank] === winner;
    total += WITNESSES - rank;
    if (isWinner) support += WITNESSES - rank;
    else signs[at + RIVAL_RANK] = rank;
    signs[at + (isWinner ? NEAREST : RIVAL)] = distances[rank];
  }
  signs[at + WIDE_SHARE] = support / total;
}

export function readValueSigns(
  signs: Float64Array,
  at: number,
  estimate: number,
  values: Float64Array,
  distances: Float64Array,
  found: number,
): void {
  const count = Math.min(found, WITNESSES);
  let sum = 0;
  let squares = 0;
  for (let rank = 0; rank < count; rank++) {
    sum += values[rank] - estimate;
    squares += (values[rank] - estimate) ** 2;
    if (rank < FEW) signs[at + NEAR_SPREAD] = squares / (rank + 1);
  }
  signs[at + NEAREST] = distances[0];
  signs[at + FARTHEST] = distances[count - 1];
  signs[at + ANSWER] = estimate;
  signs[at + NEAR_SPREAD] = Math.sqrt(signs[at + NEAR_SPREAD]);
  signs[at + WIDE_SPREAD] = Math.sqrt(squares / count);
  signs[at + LEAN] = sum / count;
}
