/** A query that is more than a point. An index of places asks it how far each of them is. */
export abstract class Target {
  /** @internal A box around its unit vectors: the centre, then the half-widths. */
  abstract readonly box: Float64Array;
  /** @internal The squared chord to a checked place, or Infinity if that is past `bound`. */
  abstract keyTo(lat: number, lon: number, bound: number): number;
}
