// What some numbers come to, in four slots of an array: how many they are, their sum, the least and the greatest.
export const TOTALS = 4;

export function clearTotals(totals: Float64Array): Float64Array {
  for (let at = 0; at < totals.length; at += TOTALS) {
    totals[at + 2] = Infinity;
    totals[at + 3] = -Infinity;
  }
  return totals;
}

/** NaN is no number, and changes nothing. */
export function addValue(totals: Float64Array, at: number, value: number): void {
  if (Number.isNaN(value)) return;
  totals[at]++;
  totals[at + 1] += value;
  if (value < totals[at + 2]) totals[at + 2] = value;
  if (value > totals[at + 3]) totals[at + 3] = value;
}

export function addTotals(totals: Float64Array, at: number, others: Float64Array, from: number): void {
  totals[at] += others[from];
  totals[at + 1] += others[from + 1];
  if (others[from + 2] < totals[at + 2]) totals[at + 2] = others[from + 2];
  if (others[from + 3] > totals[at + 3]) totals[at + 3] = others[from + 3];
}

export const STATISTICS = ['mean', 'sum', 'min', 'max'] as const;
export type Statistic = (typeof STATISTICS)[number];

/** Of no numbers, the sum is 0 and the others are null. */
export function statisticOf(statistic: Statistic, totals: Float64Array, at: number): number | null {
  if (statistic === 'sum') return totals[at + 1];
  if (totals[at] === 0) return null;
  const [least, most] = [totals[at + 2], totals[at + 3]];
  if (statistic !== 'mean') return statistic === 'min' ? least : most;
  // Rounding must not put a mean outside its values, so equal values give themselves.
  return Math.min(most, Math.max(least, totals[at + 1] / totals[at]));
}
