/** The normal quantile for 95%. */
export const Z = 1.959963984540054;

/** What each setting's mistakes cost. */
export interface Losses {
  /** By setting, over all rows. */
  readonly totals: Float64Array;
  /** For each setting in `from..top`, adds to `squares` the square of its loss less that of `top`, row by row. */
  addSquaredDifferences(from: number, top: number, squares: Float64Array): void;
}

/**
 * The setting with the least loss, and the first whose loss is within Z standard errors of it. The error is that of
 * their difference row by row: settings share most of their mistakes, so it is far smaller than that of either score.
 * A setting whose loss is over what `mostLoss` gives for the least is never taken: a few rows that weigh much make the
 * standard error so wide that a far worse setting would pass for as good.
 */
export function choose(
  losses: Losses,
  rows: number,
  mostLoss: (least: number) => number,
): { top: number; best: number } {
  const { totals } = losses;
  let top = 0;
  for (let setting = 1; setting < totals.length; setting++) if (totals[setting] < totals[top]) top = setting;

  const isFarWorse = (setting: number) => totals[setting] > mostLoss(totals[top]);
  let first = 0;
  while (first < top && isFarWorse(first)) first++;
  const squares = new Float64Array(top);
  if (first < top) losses.addSquaredDifferences(first, top, squares);
  const best = squares.findIndex((sum, setting) => {
    const excess = totals[setting] - totals[top];
    return (
      !isFarWorse(setting) && (excess / Z) ** 2 <= (sum - (excess * excess) / rows) * (rows / Math.max(1, rows - 1))
    );
  });
  return { top, best: best < 0 ? top : best };
}
