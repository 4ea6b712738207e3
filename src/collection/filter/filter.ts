import type { Properties } from '../item.ts';

export type Scalar = string | number | boolean;

/** A property whose value, or a member of whose list, has this `meaningOf`. */
export interface Term {
  property: string;
  value: Scalar;
}

/** A condition on properties. */
export interface Filter {
  /** Equal for filters that mean the same, so that work done for one serves the other. */
  key: string;
  test(properties: Properties): boolean;
  /** Whatever passes meets at least one term of each of these lists. They let a rare value be looked up. */
  needs: Term[][];
  /** The names that it mentions. */
  properties: string[];
}

export function both(a: Filter, b: Filter | undefined): Filter {
  if (b === undefined) return a;
  return {
    key: JSON.stringify([a.key, b.key]),
    test: (properties) => a.test(properties) && b.test(properties),
    needs: [...a.needs, ...b.needs],
    properties: [...new Set([...a.properties, ...b.properties])],
  };
}
