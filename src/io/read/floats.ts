// A narrow float widened to a double gains digits that nobody wrote: 19.99 becomes 19.989999771118164.

/** These are exact doubles, so dividing by one rounds just as parsing a decimal does. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** The shortest decimal that `narrow` turns back into the value. Any of up to `sureDigits` digits survives the trip. */
function shortest(value: number, narrow: (value: number) => number, sureDigits: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  const exponent = Math.floor(Math.log10(Math.abs(value)));
  for (let digits = sureDigits; digits <= 9; digits++) {
    // Arithmetic is much faster than text, which matters for a column of embeddings.
    const scale = POWERS_OF_TEN[digits - 1 - exponent];
    const decimal = scale ? Math.round(value * scale) / scale : Number(value.toPrecision(digits));
    if (narrow(decimal) === value) return decimal;
  }
  return value;
}

/** A half has 10 bits after its leading one, and its least exponent is -14. */
function toFloat16(value: number): number {
  const step = 2 ** (Math.max(-14, Math.floor(Math.log2(Math.abs(value)))) - 10);
  const steps = value / step;
  return step * (Math.abs(steps % 1) === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps));
}

export const shortestFloat32 = (value: number) => shortest(value, Math.fround, 6);
export const shortestFloat16 = (value: number) => shortest(value, toFloat16, 1);
