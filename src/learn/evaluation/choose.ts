import type { Trials } from './trials.ts';

/** The normal quantile for 95%. */
export const Z = 1.959963984540054;

/** The cost of an outcome for a row. */
export type Loss = (row: number, outcome: number) => number;

/**
 * The setting with the least loss, and the first whose loss is within Z standard errors of it. The error is that of
 * their difference row by row: settings share most of their mistakes, so it is far smaller than that of either score.
 * A setting with over `mostRatio` times the least loss is never taken.
 */
export function choose(
  { rows, outcomes, settings }: Trials,
  loss: Loss,
  mostRatio = Infinity,
): { top: number; best: number } {
  const width = settings.length;
  const totals = new Float64Array(width);
  for (let i = 0; i < rows.length; i++) {
    for (let setting = 0; setting < width; setting++) totals[setting] += loss(rows[i], outcomes[i * width + setting]);
  }
  let top = 0;
  for (let setting = 1; setting < width; setting++) if (totals[setting] < totals[top]) top = setting;

  const squares = new Float64Array(top);
  for (let i = 0; i < rows.length; i++) {
    const least = loss(rows[i], outcomes[i * width + top]);
    for (let setting = 0; setting < top; setting++) {
      const difference = loss(rows[i], outcomes[i * width + setting]) - least;
      squares[setting] += difference * difference;
    }
  }
  const best = squares.findIndex((sum, setting) => {
    const gap = totals[setting] - totals[top];
    if (totals[setting] > mostRatio * totals[top]) return false;
    return (gap / Z) ** 2 <= (sum - (gap * gap) / rows.length) * (rows.length / Math.max(1, rows.length - 1));
  });
  return { top, best: best < 0 ? top : best };
}
