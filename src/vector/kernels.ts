// The inner loops of a vector search: the keys from one query to a run of stored vectors.
//
// Four vectors go at once, so that each of the query's numbers is read once and four sums grow side by side. Each sum
// still adds its terms in order, so a key never depends on which vectors stood beside it.

/**
 * Writes the keys from `query` to the vectors `from..to` of `data` into `keys`, from slot 0.
 * A key past `limit` may be left unfinished, as any number past `limit`.
 */
export type Kernel = (
  query: Float64Array,
  data: Float64Array,
  from: number,
  to: number,
  keys: Float64Array,
  limit: Float64Array,
) => void;

/** How many dimensions are summed between looks at the limit. */
const STRETCH = 16;

/** Sums of squared differences, or of absolute ones. */
function sumKernel(isSquared: boolean): Kernel {
  return (query, data, from, to, keys, limit) => {
    const dimensions = query.length;
    const most = limit[0];
    let vector = from;
    for (; vector + 4 <= to; vector += 4) {
      const first = vector * dimensions;
      const second = first + dimensions;
      const third = second + dimensions;
      const fourth = third + dimensions;
      let a = 0;
      let b = 0;
      let c = 0;
      let d = 0;
      for (let j = 0; j < dimensions && !(a > most && b > most && c > most && d > most); ) {
        for (const stop = Math.min(j + STRETCH, dimensions); j < stop; j++) {
          const value = query[j];
          const da = data[(first + j) | 0] - value;
          const db = data[(second + j) | 0] - value;
          const dc = data[(third + j) | 0] - value;
          const dd = data[(fourth + j) | 0] - value;
          if (isSquared) {
            a += da * da;
            b += db * db;
            c += dc * dc;
            d += dd * dd;
          } else {
            a += Math.abs(da);
            b += Math.abs(db);
            c += Math.abs(dc);
            d += Math.abs(dd);
          }
        }
      }
      keys[vector - from] = a;
      keys[vector - from + 1] = b;
      keys[vector - from + 2] = c;
      keys[vector - from + 3] = d;
    }
    for (; vector < to; vector += 2) {
      // An odd one out is paired with itself, which takes no longer: a sum waits on its last term.
      const last = vector + 1 < to ? vector + 1 : vector;
      const first = vector * dimensions;
      const second = last * dimensions;
      let a = 0;
      let b = 0;
      for (let j = 0; j < dimensions; j++) {
        const value = query[j];
        const da = data[(first + j) | 0] - value;
        const db = data[(second + j) | 0] - value;
        a += isSquared ? da * da : Math.abs(da);
        b += isSquared ? db * db : Math.abs(db);
      }
      keys[vector - from] = a;
      keys[last - from] = b;
    }
  };
}

export const squaredDifferences = sumKernel(true);
export const absoluteDifferences = sumKernel(false);

/** How far one of `vectors` lies from a node's plane (see BallParts): negative on the first child's side. */
export function offsetFrom(
  planes: Float64Array,
  node: number,
  vectors: Float64Array,
  vector: number,
  dimensions: number,
): number {
  let sum = 0;
  for (let j = 0, at = Math.imul(vector, dimensions), plane = Math.imul(node, 2 * dimensions); j < dimensions; j++) {
    sum += (vectors[(at + j) | 0] - planes[plane]) * planes[(plane + 1) | 0];
    plane = (plane + 2) | 0;
  }
  return sum;
}
